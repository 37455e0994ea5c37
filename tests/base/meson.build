programs = ['conveyor', 'files', 'hostlist', 'parallel', 'units']
