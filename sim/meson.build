sources = []
# Each top-level folder includes only from those before it, as tools/check-layers checks.
foreach folder : [
  'base',
  'engine',
  'scenario',
  'topology',
  'plan',
  'workload',
  'import',
  'import/models',
  'import/clusters',
  'collective',
  'compile',
  'study',
  'study/search',
  'study/review',
  'study/capacity',
  'report',
  'report/search',
  'report/review',
  'report/capacity',
  'report/html',
  'sweep',
]
  subdir(folder)
endforeach

resources = import('gnome').compile_resources(
  'resources',
  'bundle.gresource.xml',
  source_dir: '..',
  c_name: 'ry',
  extra_args: ['--internal'],
)
# Generated code is not held to the project's warnings.
bundle = static_library('bundle', resources, dependencies: libraries, c_args: '-w')

core = static_library('core', sources, resources[1], dependencies: libraries, link_with: bundle)
core_dependency = declare_dependency(
  link_with: core,
  include_directories: '.',
  dependencies: libraries,
)

subdir('api')
