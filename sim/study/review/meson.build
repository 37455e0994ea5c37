sources += files(
  'answers.c',
  'audit.c',
  'exchanges.c',
  'floor.c',
  'job_log.c',
  'request.c',
  'what_if.c',
)
