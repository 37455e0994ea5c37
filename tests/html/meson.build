programs = ['data', 'pages']
