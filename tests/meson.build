cmocka = dependency('cmocka', include_type: 'system')
support = declare_dependency(
  link_with: static_library(
    'support',
    'support/support.c',
    dependencies: [core_dependency, cmocka],
  ),
  include_directories: '.',
  sources: chakra[1],
  dependencies: [core_dependency, cmocka],
)

# Each folder mirrors one of sim/, and lists its test programs in `programs` and any further
# dependencies in `needs`. They run from the top of the source tree, and find the program in RAILYARD.
foreach folder : [
  'base',
  'engine',
  'scenario',
  'hardware',
  'step',
  'recording',
  'plan',
  'workload',
  'framework',
  'collective',
  'placement',
  'run',
  'report',
  'properties',
  'import',
  'models',
  'clusters',
  'api',
  'fuzz',
  'accuracy',
  'refit',
  'place',
  'search',
  'review',
  'diagnose',
  'capacity',
  'design',
  'html',
  'cli',
  'released',
]
  programs = []
  needs = []
  subdir(folder)
  foreach name : programs
    test(
      folder / name,
      executable(
        'test_@0@_@1@'.format(folder, name),
        folder / name + '.c',
        dependencies: [needs, support],
      ),
      depends: railyard,
      env: {'RAILYARD': railyard.full_path(), 'G_DEBUG': 'fatal-warnings', 'G_SLICE': 'always-malloc'},
      workdir: meson.project_source_root(),
      timeout: 600,
      # The longest test, which would otherwise end alone.
      priority: folder == 'html' ? 1 : 0,
    )
  endforeach
endforeach

subdir('python')
