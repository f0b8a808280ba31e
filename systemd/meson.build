program = get_option('prefix') / get_option('bindir') / 'gpuchunkd'
settings_folder = get_option('prefix') / get_option('sysconfdir') / 'gpuchunk'

# Installing must never replace an operator's settings, so the file goes among the examples.
install_data('gpuchunkd.conf', 'haproxy.cfg', install_dir: get_option('datadir') / 'gpuchunk')
install_data('gpuchunk.sysusers', rename: 'gpuchunk.conf', install_dir: 'lib/sysusers.d')
install_data('hardening.conf', install_dir: 'lib/systemd/system/gpuchunkd.service.d')

scopes = {
  'system': {
    'command': '@0@ --config -@1@/gpuchunkd.conf'.format(program, settings_folder),
    'access': 'SocketGroup=gpuchunk\nSocketMode=0660',
  },
  'user': {
    'command': program + ' --config -%E/gpuchunk/gpuchunkd.conf',
    'access': 'SocketMode=0600',
  },
}
foreach scope, values : scopes
  foreach unit : ['gpuchunkd.service', 'gpuchunkd.socket']
    install_data(
      configure_file(input: unit + '.in', output: scope + '-' + unit, configuration: values),
      rename: unit,
      install_dir: 'lib/systemd' / scope,
    )
  endforeach
endforeach
