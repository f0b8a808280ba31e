"""No reply holds what an earlier job left in the daemon's memory."""

import pytest
from workload import RECIPES, Job


@pytest.fixture(scope="module")
def daemon(variant):
    with variant.start() as daemon:
        yield daemon


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_replies_are_the_same_whatever_the_memory_held(variant, daemon, recipe, device):
    size = variant.job_size + 20  # so that a bitmap's last word has padding
    cases = [(source, size) for source in ("batch", "file", "region", "output")]
    cases += [("batch", 1100), ("inline", 0)]
    for source, size in cases:
        for cuts in ("ends", "bitmap", "count"):
            job = Job(recipe, source, size, device, cuts=cuts)
            daemon.page.filler = 0x00
            on_zeros = job(daemon)
            daemon.page.filler = 0xFF
            assert job(daemon) == on_zeros, job
            daemon.page.filler = -1
            Job(recipe, source, 2 * size, device, seed=1, cuts=cuts)(daemon)
            assert job(daemon) == on_zeros, job
