programs = ['cables', 'tiers']
