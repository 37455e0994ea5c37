programs = ['manual', 'statuses']
