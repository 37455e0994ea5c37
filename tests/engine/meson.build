programs = ['classify', 'engine', 'queue', 'refine', 'shared_groups', 'sharing']
