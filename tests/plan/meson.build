programs = ['groups', 'schedules', 'rules']
