sources += files(
  'advice.c',
  'assumptions.c',
  'bench.c',
  'critical_path.c',
  'estimate.c',
  'findings.c',
  'run.c',
  'setup.c',
  'shown.c',
  'simulation.c',
  'trials.c',
  'utilisation.c',
)
