project(
  'railyard',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_XOPEN_SOURCE=700',
  '-D_DEFAULT_SOURCE',
  '-DRY_VERSION="@0@"'.format(meson.project_version()),
  # Fused multiply-adds would make results differ from one processor to another.
  '-ffp-contract=off',
  compiler.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wno-format-nonliteral',
  ),
  language: 'c',
)

libraries = [compiler.find_library('m'), compiler.find_library('csv', has_headers: 'csv.h')]
foreach name : [
  'gio-2.0',
  'glib-2.0',
  'gsl',
  'icu-i18n',
  'json-glib-1.0',
  'libprotobuf-c',
  'libxml-2.0',
  'yajl',
  'yaml-0.1',
  'zlib',
]
  libraries += dependency(name, include_type: 'system')
endforeach

subdir('sim')
subdir('tools')
subdir('python/railyard')
if not get_option('wheel')
  # All that is installed, without the tests.
  alias_target('installed', railyard, librailyard, generated, python_package)
  install_subdir('docs', strip_directory: true, install_dir: manual_folder)
  install_data('python/plot_sweep.py', install_dir: manual_folder)
  subdir('tests')
endif
