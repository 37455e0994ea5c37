programs = ['files', 'hostlist', 'units']
