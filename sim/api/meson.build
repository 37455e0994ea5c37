commands = static_library(
  'commands',
  files(
    'answer.c',
    'call.c',
    'call_inputs.c',
    'chakra.c',
    'command.c',
    'commands/batch.c',
    'commands/calibrate.c',
    'commands/capacity.c',
    'commands/check.c',
    'commands/collective.c',
    'commands/compare.c',
    'commands/describe.c',
    'commands/design.c',
    'commands/diagnose.c',
    'commands/import.c',
    'commands/list.c',
    'commands/merge.c',
    'commands/place.c',
    'commands/ranks.c',
    'commands/run.c',
    'commands/search.c',
    'commands/sweep.c',
    'logs.c',
    'outputs.c',
    'passes.c',
    'request.c',
    'settings.c',
    'traces.c',
  ),
  dependencies: core_dependency,
)
commands_dependency = declare_dependency(link_with: commands, dependencies: core_dependency)

library_recipe = {
  'sources': files('railyard.c'),
  'dependencies': commands_dependency,
  'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  'link_depends': files('exports.map'),
}
if get_option('wheel')
  subdir_done()
endif

librailyard = shared_library(
  'railyard',
  kwargs: library_recipe,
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
