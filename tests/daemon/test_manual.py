"""The Python client on the protocol's page, run as it stands."""

import re
from pathlib import Path

import numpy as np
import pytest

from support.oracle import noise, series, window_ends

PAGE = Path(__file__).parents[2] / "docs/protocol.md"


@pytest.fixture
def window(daemon):
    (source,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    names = {}
    exec(source, names)
    path = daemon.local.removeprefix("unix:")
    return lambda samples, dtype="f32", **params: names["window"](path, samples, dtype, **params)


@pytest.mark.parametrize("samples", [series(0), series(1000), noise(1000), series(700_000)])
def test_both_forms_of_cuts(window, samples):
    assert window(samples, window=8) == window_ends(samples, 8)


def test_input_and_results_larger_than_any_buffer(window):
    # One cut in 100 comes as 8 bytes, so these 256 MiB bring 20 MiB back.
    period = np.zeros(100, "u1")
    period[49] = 9
    samples = np.tile(period, (256 << 20) // 100)
    assert window(samples, "u8", window=2) == [*range(50, len(samples), 100), len(samples)]


def test_an_error_is_raised(window):
    with pytest.raises(RuntimeError, match="bad_parameter: window must be"):
        window(series(3_000_000), window=0)
