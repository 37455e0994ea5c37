librailyard = shared_library(
  'railyard',
  'railyard.c',
  dependencies: core_dependency,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
librailyard_dependency = declare_dependency(link_with: librailyard, include_directories: '..')
install_headers('../railyard.h')

# Given the target itself, meson would make users install the headers of all that it links to.
import('pkgconfig').generate(
  name: 'railyard',
  description: 'Simulates a training step on a GPU cluster',
  libraries: ['-L${libdir}', '-lrailyard'],
)

example = executable('example', 'example.c', dependencies: librailyard_dependency)
manual_folder = get_option('datadir') / 'doc/railyard'
install_data('example.c', install_dir: manual_folder)
