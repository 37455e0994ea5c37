programs = []

foreach name : ['library', 'generated']
  test(
    'api' / name,
    executable('test_api_' + name, name + '.c', dependencies: [support, librailyard_dependency]),
    depends: [railyard, example, generated],
    env: {
      'RAILYARD': railyard.full_path(),
      'LIBRARY': librailyard.full_path(),
      'EXAMPLE': example.full_path(),
      'MANPAGE': generated[0].full_path(),
      'COMPLETION': generated[1].full_path(),
      'SCHEMA': generated[2].full_path(),
      'G_DEBUG': 'fatal-warnings',
      'G_SLICE': 'always-malloc',
    },
    workdir: meson.project_source_root(),
    timeout: 300,
  )
endforeach
