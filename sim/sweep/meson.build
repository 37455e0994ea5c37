sources += files('fingerprint.c', 'grid.c', 'journal.c', 'parts.c', 'series.c')
