sources += files(
  'answer.c',
  'bound.c',
  'branch.c',
  'fingerprint.c',
  'grid.c',
  'pace.c',
  'search.c',
  'space.c',
  'tariff.c',
)
