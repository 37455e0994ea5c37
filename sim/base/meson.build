sources += files(
  'commonest.c',
  'conveyor.c',
  'error.c',
  'hostlist.c',
  'input.c',
  'names.c',
  'nearest.c',
  'output.c',
  'parallel.c',
  'random.c',
  'units.c',
)
