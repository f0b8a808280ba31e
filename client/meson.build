gpuchunk_static = static_library(
  'gpuchunk-static',
  'array.c',
  'buffer.c',
  'client.c',
  'collector.c',
  'dial.c',
  'inbox.c',
  'input.c',
  'job.c',
  'notifier.c',
  'options.c',
  'outbox.c',
  'query.c',
  'report.c',
  'request.c',
  'result.c',
  'spawn.c',
  'wait.c',
  dependencies: [protocol, threads, libdl],
  gnu_symbol_visibility: 'hidden',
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

gpuchunk_cli = executable(
  'gpuchunk',
  'cli/arguments.c',
  'cli/batch.c',
  'cli/bench.c',
  'cli/binary.c',
  'cli/chunk.c',
  'cli/complain.c',
  'cli/decimal.c',
  'cli/dedup.c',
  'cli/devices.c',
  'cli/feed.c',
  'cli/flags.c',
  'cli/graph.c',
  'cli/listing.c',
  'cli/main.c',
  'cli/npy.c',
  'cli/plan.c',
  'cli/quote.c',
  'cli/record.c',
  'cli/row.c',
  'cli/series.c',
  'cli/source.c',
  'cli/text.c',
  'cli/walk.c',
  'cli/workload.c',
  dependencies: [gpuchunk_dep, protocol, libm],
  install: true,
)
