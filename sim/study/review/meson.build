sources += files(
  'answers.c',
  'exchanges.c',
  'floor.c',
  'request.c',
  'what_if.c',
)
