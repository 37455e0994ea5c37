# The package is put together in the build folder too, for the tests to import.
python = import('python').find_installation()
package_folder = python.get_install_dir(pure: false, subdir: 'railyard')

python_package = [
  custom_target(
    input: '__init__.py.in',
    output: '__init__.py',
    command: [generate, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: package_folder,
  ),
  # The package has its own copy of the library, so that it never loads another release's.
  shared_module(
    'railyard',
    kwargs: library_recipe,
    install: true,
    install_dir: package_folder,
  ),
]
foreach file : ['_arguments.py', '_call.py', '_library.py', '_result.py', 'py.typed']
  python_package += import('fs').copyfile(file, install: true, install_dir: package_folder)
endforeach
