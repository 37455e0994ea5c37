programs = ['conveyor', 'files', 'hostlist', 'units']
