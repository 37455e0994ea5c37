sources += files('embed.c', 'fabric.c', 'lanes.c', 'page.c')
