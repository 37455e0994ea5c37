programs = ['command', 'failures', 'parts', 'study']
