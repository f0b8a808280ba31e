# The wheel holds what is tagged python-runtime, and nothing else. The command and the extension
# each look for the daemon beside themselves, so it is there twice.
copy_into_wheel = {
  'command': ['cp', '@INPUT@', '@OUTPUT@'],
  'install': true,
  'install_tag': 'python-runtime',
}
native_sources = files(
  'native/buffer.c',
  'native/connection.c',
  'native/error.c',
  'native/handle.c',
  'native/job.c',
  'native/module.c',
  'native/options.c',
  'native/result.c',
  'native/signatures.c',
)
subdir('bin')
subdir('gpuchunk')
