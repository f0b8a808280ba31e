python = import('python').find_installation(pure: false)
python.install_sources(
  '__init__.py',
  '_attachments.py',
  '_client.py',
  '_connection.py',
  '_cuda.py',
  '_cuda_driver.py',
  '_dtypes.py',
  '_errors.py',
  '_files.py',
  '_inputs.py',
  '_native.pyi',
  '_options.py',
  '_results.py',
  '_sources.py',
  '_stream.py',
  '_transport.py',
  'dask.py',
  'py.typed',
  subdir: 'gpuchunk',
)
# pip fetches a meson of its own, which may be newer than the rest of the project needs.
if meson.version().version_compare('>=1.3')
  python.extension_module(
    '_native',
    native_sources,
    dependencies: [gpuchunk_dep, protocol],
    link_args: '-Wl,--exclude-libs,ALL',
    limited_api: '3.11',
    subdir: 'gpuchunk',
    install: true,
    install_tag: 'python-runtime',
  )
else
  error('The Python package needs meson 1.3. Build it with pip.')
endif
custom_target(
  input: gpuchunkd,
  output: 'gpuchunkd',
  install_dir: python.get_install_dir() / 'gpuchunk',
  kwargs: copy_into_wheel,
)
