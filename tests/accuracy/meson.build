programs = ['calibration', 'kernels', 'published']
