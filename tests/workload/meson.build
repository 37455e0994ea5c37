programs = ['model', 'layout', 'traffic', 'overlap', 'memory', 'settings']
