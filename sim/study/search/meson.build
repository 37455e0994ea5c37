sources += files('bound.c', 'branch.c', 'grid.c', 'pace.c', 'search.c', 'space.c', 'tariff.c')
