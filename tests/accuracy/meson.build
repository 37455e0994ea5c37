programs = ['calibration', 'confidence', 'kernels', 'packets', 'published', 'traced_layer']
