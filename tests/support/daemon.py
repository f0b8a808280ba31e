"""A gpuchunkd of the tests' own, found through PATH."""

import os
import re
import signal
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

# Only a test that is failing waits this long.
PATIENCE_SECONDS = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


class Daemon:
    """Listens at `local` and, unless told otherwise, on loopback at `tcp`.

    Leaving its `with` block stops it, and fails unless it exits 0 with no sanitizer's report.
    """

    def __init__(self, *flags, program="gpuchunkd", tcp=True, local=None, **options):
        # pytest's own folders are too deep for a socket's path, and closed to other users.
        self._folder = tempfile.TemporaryDirectory(prefix="gpuchunk-")
        self.folder = Path(self._folder.name)
        self.local = local or f"unix:{self.folder}/socket"
        self.expected_status = 0
        self.may_give_up = False
        listen = ["--listen", self.local]
        if tcp:
            listen += ["--listen", "tcp:127.0.0.1:0"]
            listen += [] if "--key-file" in flags else ["--allow-plain-tcp"]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen([program, *listen, *flags], stderr=log, **options)
        self.proc = Path(f"/proc/{self.process.pid}")
        self.wait_for_log(f"listening on {re.escape(self.local)}\n")
        self.tcp = self.wait_for_log("listening on (tcp:.*)\n")[1] if tcp else None
        if "--metrics" in flags:
            self.metrics = self.wait_for_log("serving metrics on (.*)\n")[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._folder:
            self.process.terminate()
            try:
                self.process.wait(PATIENCE_SECONDS)
            finally:
                self.process.kill()
            assert self.process.returncode == self.expected_status, self.log()
            assert not re.search("Sanitizer|runtime error", self.log()), self.log()
            # Giving up also exits 0, which would hide a request that never lets go.
            assert self.may_give_up or "still blocked" not in self.log(), self.log()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_for_log(self, pattern):
        wait_until(lambda: re.search(pattern, self.log()) or self.process.poll() is not None)
        found = re.search(pattern, self.log())
        assert found, self.log()
        return found

    def fetch(self, path):
        """The status code and the text of one of the pages beside the metrics."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = direct.open(f"http://{self.metrics}{path}", timeout=PATIENCE_SECONDS)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def samples(self):
        lines = self.fetch("/metrics")[1].splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        self.expected_status = -signal.SIGKILL
        self.process.kill()
        self.wait()

    def descriptor_count(self):
        return len(os.listdir(self.proc / "fd"))

    def region_count(self):
        return (self.proc / "maps").read_text().count("/memfd:")

    def resident_bytes(self):
        return int((self.proc / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def cpu_seconds(self):
        fields = (self.proc / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def is_resting(self):
        before = self.cpu_seconds()
        time.sleep(0.2)
        return self.cpu_seconds() == before
