"""Daemons whose calls fail on demand, through the page that switchboard.c describes."""

import bisect
import ctypes
import functools
import mmap
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NamedTuple

from support.daemon import Daemon, wait_until

Fault = IntEnum("Fault", "NONE MEMORY DEVICE HANG", start=0)
EVERY_CALL = range(2**62)


class Site(NamedTuple):
    caller: str
    callee: str
    address: int


class Entry(ctypes.Structure):
    _fields_ = (
        ("site", ctypes.c_int64),
        ("calls", ctypes.c_int64),
        ("callee", ctypes.c_char * 32),
    )


class Page(ctypes.Structure):
    NUMBERS = ("fault", "site", "first", "limit", "filler", "strikes", "site_count")
    _fields_ = (*((name, ctypes.c_int64) for name in NUMBERS), ("sites", Entry * 500))


@functools.cache
def disassemble(program):
    """Each function's address and name, and every call of a wrapper."""
    command = ["objdump", "--disassemble", "--no-show-raw-insn", shutil.which(program)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    functions = [(int(at, 16), name) for at, name in re.findall(r"\n(\w+) <([^.>]*).*>:", text)]
    calls = re.findall(r"\t(?:call|bl)\s+\w+ <__wrap_(\w+)>\n *(\w+):", text)
    return functions, [(callee, int(at, 16)) for callee, at in calls]


def site_at(program, callee, address):
    functions = disassemble(program)[0]
    return Site(functions[bisect.bisect(functions, (address, "")) - 1][1], callee, address)


def sites_in(program):
    return {site_at(program, *call) for call in disassemble(program)[1]}


class StartError(Exception):
    """The daemon has exited with status 1, and this message."""


class FailingDaemon(Daemon):
    """`at_start` is a fault, a site and which of its calls, from the daemon's first on."""

    def __init__(self, program, *flags, at_start=None, env=None):
        self.program, self.has_started = program, False
        with tempfile.NamedTemporaryFile() as file:
            file.truncate(ctypes.sizeof(Page))
            self.page = Page.from_buffer(mmap.mmap(file.fileno(), 0))
            self.page.filler = -1
            if at_start:
                self._arm(*at_start)
            env = {**os.environ, **(env or {}), "SWITCHBOARD": file.name}
            super().__init__("--metrics", "127.0.0.1:0", *flags, program=program, env=env)
        self.page.fault, self.has_started = Fault.NONE, True
        self.idle_descriptors = self.client_descriptors()

    def wait_for_log(self, pattern):
        wait_until(lambda: re.search(pattern, self.log()) or self.process.poll() is not None)
        if self.process.poll() is not None and not self.has_started:
            message, self.expected_status = self.log(), 1
            self.__exit__()
            raise StartError(message)
        return super().wait_for_log(pattern)

    def calls(self):
        return Counter(
            {
                site_at(self.program, entry.callee.decode(), entry.site): entry.calls
                for entry in self.page.sites[: self.page.site_count]
            }
        )

    def site(self, caller, callee):
        (site,) = (each for each in self.calls() if each[:2] == (caller, callee))
        return site

    def _arm(self, fault, site, numbers):
        before = self.calls()[site]
        self.page.site, self.page.strikes = site.address, 0
        self.page.first, self.page.limit = before + numbers.start, before + numbers.stop
        self.page.fault = fault

    @contextmanager
    def failing(self, fault, site, numbers=EVERY_CALL):
        """The site's calls are numbered from now on."""
        self._arm(fault, site, numbers)
        try:
            yield
        finally:
            self.page.fault = Fault.NONE

    def client_descriptors(self):
        """CUDA opens others as it goes."""
        count = 0
        for link in (self.proc / "fd").iterdir():
            with suppress(FileNotFoundError):
                count += os.readlink(link).startswith(("socket:", "/memfd:test"))
        return count

    def wait_until_it_holds_nothing(self):
        def quotas_in_use():
            used = self.samples().items()
            return any(n for name, n in used if "resource_used" in name or "jobs_active" in name)

        wait_until(lambda: not quotas_in_use())
        wait_until(lambda: self.client_descriptors() <= self.idle_descriptors)
        assert self.region_count() == 0
