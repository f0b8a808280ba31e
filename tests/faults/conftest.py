"""The two daemons whose calls can fail."""

import shutil
from typing import NamedTuple

import pytest
from injection import FailingDaemon
from workload import SOURCES


class Variant(NamedTuple):
    program: str
    tile_size: int
    sources: tuple
    flags: tuple

    @property
    def job_size(self):
        """Two whole tiles and a short one."""
        return self.tile_size * 9 // 4

    def start(self, *flags, **options):
        tiles = ("--tile-size", str(self.tile_size))
        return FailingDaemon(self.program, *tiles, *self.flags, *flags, **options)


@pytest.fixture(scope="session")
def flags(tmp_path_factory, key_file):
    path = tmp_path_factory.mktemp("faults") / "gpuchunkd.conf"
    path.write_text("threads = 2\n")
    return ("--config", path, "--key-file", key_file)


@pytest.fixture(scope="session")
def scripted(flags):
    return Variant("gpuchunkd-failing-allocations", 8 << 10, SOURCES, flags)


@pytest.fixture(scope="session")
def cuda(flags):
    # Tiles of this size are copied, and the short one is not. Python exports no device memory.
    sources = tuple(source for source in SOURCES if source != "device memory")
    variant = Variant("gpuchunkd-failing-cuda", 256 << 10, sources, (*flags, "--devices", "0"))
    if not shutil.which(variant.program):
        pytest.skip("there is no GPU")
    with variant.start() as daemon:
        if ") is valid" not in daemon.log():
            pytest.skip("there is no GPU")
    return variant


@pytest.fixture(scope="session", params=["scripted", "cuda"])
def variant(request):
    return request.getfixturevalue(request.param)
