sources += files(
  'cabling.c',
  'clos.c',
  'mesh.c',
  'network.c',
  'route.c',
  'survey.c',
  'topology.c',
)
