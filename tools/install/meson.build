generated = []
foreach file : [
  ['railyard.1.in', 'railyard.1', get_option('mandir') / 'man1'],
  ['railyard.bash.in', 'railyard.bash', get_option('datadir') / 'bash-completion/completions'],
  ['railyard.xsd.in', 'railyard.xsd', get_option('datadir') / 'railyard'],
]
  generated += custom_target(
    input: file[0],
    output: file[1],
    command: [generate, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: file[2],
  )
endforeach
