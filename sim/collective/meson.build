sources += files(
  'census.c',
  'communicator.c',
  'deepep.c',
  'direct.c',
  'double_tree.c',
  'footprint.c',
  'library.c',
  'nvls.c',
  'ring.c',
  'sharp.c',
  'tree.c',
)
