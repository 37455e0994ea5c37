programs = ['classify', 'engine', 'queue', 'refine', 'repeats', 'sharing']
