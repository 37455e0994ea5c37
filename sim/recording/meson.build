sources += files(
  'dimensions.c',
  'doubts.c',
  'from_traces.c',
  'guess.c',
  'infer.c',
  'line_up.c',
  'match.c',
  'moments.c',
  'recording.c',
  'retime.c',
  'steady_step.c',
  'trace.c',
)
