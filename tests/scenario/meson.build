programs = ['repeat', 'resolve', 'xml']
