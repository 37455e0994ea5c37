sources += files(
  'groups.c',
  'memory.c',
  'message.c',
  'router.c',
  'script.c',
  'step.c',
  'weave.c',
)
