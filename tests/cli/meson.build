programs = ['effects', 'manual', 'statuses']
