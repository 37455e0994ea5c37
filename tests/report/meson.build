programs = ['formats']
