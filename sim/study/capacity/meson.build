sources += files(
  'bill.c',
  'capacity.c',
  'duration.c',
  'goodput.c',
  'option.c',
  'sizes.c',
  'sizing.c',
  'startup.c',
)
