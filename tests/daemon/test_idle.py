"""A daemon with nothing to do uses no processor."""

import time

from support.wire import PREFIX


def test_waiting_clients_cost_no_time(start_daemon, connect, memfd):
    daemon = start_daemon("--devices", "none")
    for address in (daemon.local, daemon.tcp):
        connect(address, greet=False)
        connect(address).send_bytes(PREFIX.pack(100, 0))
        wire = connect(address)
        wire.start(bytes(1000), more=True, deadline_ms=10**7)
        wire.assert_served()
    connect(daemon.local).run(file=memfd(size=1 << 20), size=1 << 20).succeeded()
    before = daemon.cpu_seconds()
    time.sleep(1)
    assert daemon.cpu_seconds() - before < 0.05
