sources += files(
  'allocation.c',
  'compile.c',
  'placement.c',
  'policies.c',
  'rank_map.c',
  'wiring.c',
)
