sources += files(
  'allocation.c',
  'host_names.c',
  'occupancy.c',
  'placement.c',
  'policies.c',
  'rank_map.c',
  'settings.c',
)
