sources += files(
  'bound.c',
  'branch.c',
  'pace.c',
  'result.c',
  'search.c',
  'space.c',
  'tariff.c',
)
