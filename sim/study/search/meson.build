sources += files(
  'bound.c',
  'branch.c',
  'fingerprint.c',
  'grid.c',
  'pace.c',
  'result.c',
  'search.c',
  'space.c',
  'tariff.c',
)
