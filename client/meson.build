gpuchunk_static = static_library(
  'gpuchunk-static',
  'array.c',
  'backlog.c',
  'buffer.c',
  'client.c',
  'collector.c',
  'copy.c',
  'inbox.c',
  'input.c',
  'job.c',
  'link.c',
  'notifier.c',
  'options.c',
  'outbox.c',
  'private.c',
  'query.c',
  'report.c',
  'request.c',
  'result.c',
  'ring.c',
  'route.c',
  'secure.c',
  'session.c',
  'wait.c',
  dependencies: [protocol, threads, libdl],
  gnu_symbol_visibility: 'hidden',
  # Or link.h here would hide the system's.
  implicit_include_directories: false,
  pic: true,
)

# Programs in this tree link the library statically, so that each is one file that runs anywhere.
gpuchunk_dep = declare_dependency(
  link_with: gpuchunk_static,
  include_directories: include_directories('.'),
  dependencies: threads,
)

libgpuchunk = shared_library(
  'gpuchunk',
  link_whole: gpuchunk_static,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_headers('gpuchunk.h')
import('pkgconfig').generate(
  name: 'gpuchunk',
  description: 'Cuts sequences into chunks through a gpuchunkd daemon',
  libraries: ['-L${libdir}', '-lgpuchunk'],
)

subdir('cli')
gpuchunk_cli = executable(
  'gpuchunk',
  cli_sources,
  dependencies: [gpuchunk_dep, cli_needs],
  install: true,
)
