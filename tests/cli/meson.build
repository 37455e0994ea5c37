programs = ['calibrate', 'chakra', 'effects', 'imports', 'manual', 'outputs', 'overrides', 'series', 'statuses']
