variables = environment({
  'RAILYARD': railyard.full_path(),
  'PYTHONPATH': meson.project_build_root() / 'python',
  'PYTHONDONTWRITEBYTECODE': '1',
  'G_DEBUG': 'fatal-warnings',
})
if get_option('b_sanitize').contains('address')
  # Python is not built with ASan, which must be loaded first, and it frees little before it exits.
  foreach runtime : ['libasan.so', 'libstdc++.so.6']
    found = run_command(compiler.cmd_array(), '-print-file-name=' + runtime, check: true)
    variables.append('LD_PRELOAD', found.stdout().strip())
  endforeach
  variables.set('ASAN_OPTIONS', 'detect_leaks=0:abort_on_error=1')
endif

test(
  'python/package',
  python,
  args: ['-m', 'pytest', '-q', '-rA', '-p', 'no:cacheprovider', 'tests/python'],
  depends: [railyard, python_package],
  env: variables,
  workdir: meson.project_source_root(),
  timeout: 300,
)
