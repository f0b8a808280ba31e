"""tests/python/run sweep [resident | sizes | growth | commands | METHOD]..."""

import importlib
import secrets
import sys
import tempfile

import gpuchunk
from support.daemon import Daemon
from sweep import commands, growth, resident, sizes
from sweep.ledger import Ledger

PARTS = ("resident", "sizes", "growth", "commands")
METHODS = ("window", "shift", "budget", "fastcdc", "xet")


def wanted(names):
    return [name for name in names if name in sys.argv] or list(names)


def main(key_file):
    if set(sys.argv[1:]) - {*PARTS, *METHODS}:
        sys.exit(f"Usage: {__doc__}")
    parts, methods = wanted(PARTS), wanted(METHODS)
    ledger = Ledger()
    with Daemon() as daemon, gpuchunk.Client(daemon.local) as client:
        has_gpu = any(one.valid and one.device != "cpu" for one in client.devices())
        cupy = importlib.import_module("cupy") if has_gpu else None
        if "resident" in parts:
            resident.sweep(client, ledger, cupy, methods)
            ledger.show_the_worst()
        if "sizes" in parts:
            with Daemon("--key-file", key_file) as keyed:
                secure = gpuchunk.Client(keyed.tcp, key_file=key_file)
                clients = {"unix": client, "tcp": gpuchunk.Client(daemon.tcp), "tls": secure}
                sizes.sweep(clients, methods, has_gpu)
        if "growth" in parts:
            if has_gpu:
                growth.sweep_device(client, cupy, methods, 16 << 30)
            growth.sweep_host(methods, 16 << 30 if has_gpu else 512 << 20)
        if "commands" in parts:
            commands.sweep(daemon, methods, 1 << (30 if has_gpu else 27))


with tempfile.NamedTemporaryFile("w") as key:
    print(secrets.token_hex(32), file=key, flush=True)
    main(key.name)
