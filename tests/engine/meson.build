programs = ['engine', 'queue', 'refine', 'sharing']
