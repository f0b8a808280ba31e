foreach program : [gpuchunk_cli, gpuchunkd]
  custom_target(
    input: program,
    output: import('fs').name(program.full_path()),
    install_dir: get_option('bindir'),
    kwargs: copy_into_wheel,
  )
endforeach
