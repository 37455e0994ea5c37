programs = ['calibration', 'confidence', 'kernels', 'packets', 'published', 'ranking', 'traced_layer']
