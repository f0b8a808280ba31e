"""TLS under a shared key, by way of OpenSSL's own client."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path


def s_client(address, key, *flags):
    secret = ["-psk", key, "-psk_identity", "gpuchunk"] if key else []
    place = address.removeprefix("tcp:")
    return ["openssl", "s_client", "-quiet", "-nocommands", "-connect", place, *secret, *flags]


@contextmanager
def tunnel(address, key_file):
    """A plain socket whose bytes travel encrypted."""
    ours, theirs = socket.socketpair()
    command = s_client(address, Path(key_file).read_text().strip())
    with theirs:
        process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL)
    with ours, process:
        try:
            yield ours
        finally:
            process.kill()
