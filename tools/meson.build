railyard = executable(
  'railyard',
  files('cli/arguments.c', 'cli/main.c', 'cli/progress.c'),
  dependencies: commands_dependency,
  install: true,
)

generate = executable(
  'generate',
  files(
    'install/completion.c',
    'install/main.c',
    'install/manpage.c',
    'install/python.c',
    'install/schema.c',
  ),
  dependencies: commands_dependency,
)

if get_option('wheel')
  subdir_done()
endif

subdir('benchmark')

refit_dependency = declare_dependency(
  link_with: static_library(
    'refit',
    files(
      'refit/collectives.c',
      'refit/confidence.c',
      'refit/settings.c',
      'refit/fit.c',
      'refit/kernels.c',
      'refit/memory.c',
      'refit/runs.c',
      'refit/sites.c',
    ),
    dependencies: core_dependency,
  ),
  include_directories: 'refit',
  dependencies: core_dependency,
)
refit = executable('refit-constants', 'refit/main.c', dependencies: refit_dependency)
run_target('refit', command: [find_program('env'), '-C', meson.project_source_root(), refit])

subdir('install')
