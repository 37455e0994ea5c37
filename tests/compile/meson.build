programs = ['placement']
