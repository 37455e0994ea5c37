railyard = executable(
  'railyard',
  files(
    'cli/cli.c',
    'cli/collective.c',
    'cli/describe.c',
    'cli/list.c',
    'cli/main.c',
    'cli/progress.c',
    'cli/ranks.c',
    'cli/run.c',
  ),
  dependencies: core_dependency,
  install: true,
)

benchmark(
  'speed',
  executable('railyard-benchmark', 'benchmark.c', dependencies: libraries),
  args: railyard,
  timeout: 1800,
  verbose: true,
)
