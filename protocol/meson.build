protocol_lib = static_library(
  'protocol',
  'address.c',
  'amount.c',
  'bitmap.c',
  'decode.c',
  'dtype.c',
  'encode.c',
  'error.c',
  'frame.c',
  'method.c',
  'placement.c',
  'schema.c',
  include_directories: root,
  dependencies: msgpack,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
protocol = declare_dependency(link_with: protocol_lib, include_directories: root)
