benchmark(
  'speed',
  executable('speed', 'speed.c', dependencies: libraries),
  args: railyard,
  timeout: 1800,
  verbose: true,
)

simgrid = dependency('simgrid', required: false, include_type: 'system')
if simgrid.found() and add_languages('cpp', required: false, native: false)
  benchmark(
    'simgrid',
    executable(
      'versus',
      files('simgrid.cpp', 'traffic.c', 'versus.c'),
      dependencies: [core_dependency, simgrid],
      override_options: 'cpp_std=c++17',
    ),
    timeout: 1800,
    verbose: true,
  )
endif
