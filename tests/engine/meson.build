programs = ['classify', 'engine', 'queue', 'refine', 'sharing']
