railyard = executable(
  'railyard',
  files(
    'cli/batch.c',
    'cli/calibrate.c',
    'cli/capacity.c',
    'cli/check.c',
    'cli/cli.c',
    'cli/collective.c',
    'cli/compare.c',
    'cli/describe.c',
    'cli/import.c',
    'cli/list.c',
    'cli/main.c',
    'cli/merge.c',
    'cli/progress.c',
    'cli/ranks.c',
    'cli/run.c',
    'cli/search.c',
    'cli/sweep.c',
  ),
  dependencies: core_dependency,
  install: true,
)

subdir('benchmark')

refit = executable(
  'refit-constants',
  files(
    'refit/collectives.c',
    'refit/files.c',
    'refit/fit.c',
    'refit/kernels.c',
    'refit/main.c',
    'refit/runs.c',
  ),
  dependencies: core_dependency,
)
run_target('refit', command: [find_program('env'), '-C', meson.project_source_root(), refit])

subdir('install')
