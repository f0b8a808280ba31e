"""What `shift` finds. tests/shift checks that every back end follows the rule to the bit."""

import numpy as np
import pytest

from support import signals


@pytest.fixture
def cuts(gpuchunk):
    def find(samples, *options):
        data = np.asarray(samples, "f8").tobytes()
        chunks = gpuchunk.json("shift", "--dtype", "f64", *options, "-", data=data)["chunks"]
        return [chunk["start"] for chunk in chunks[1:]]

    return find


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


@pytest.mark.parametrize("name", signals.KINDS)
def test_reaches_the_floor(cuts, name):
    kind = signals.KINDS[name]
    for seed in range(5):
        samples, changes = signals.make(kind, seed)
        assert signals.f1(changes, cuts(samples)) >= kind.floor, seed


def test_at_most_one_false_cut_in_a_million_samples_of_noise(cuts):
    assert len(cuts(noise(10_000_000))) <= 10


def test_under_one_cut_in_a_thousand_steps_of_a_random_walk(cuts):
    assert len(cuts(noise(200_000).cumsum())) < 200


@pytest.mark.parametrize("name", ["mean2", "spread4", "spiky3"])
def test_scale_and_offset_change_nothing(cuts, name):
    samples, _ = signals.make(signals.KINDS[name], 1, 50_000)
    expected = cuts(samples)
    assert len(expected) > 50
    for scale in [-1, 3.7, 1e-30, 1e30, 2.0**-350, 2.0**349, 1e-200, 1e200, 1e-310, 1e306]:
        assert cuts(samples * scale) == expected, scale
    for offset in [0.1, -1e4, 1e9]:
        assert cuts(samples + offset) == expected, offset


def test_a_cut_does_not_depend_on_its_position(cuts):
    samples, _ = signals.make(signals.KINDS["short3"], 1, 20_000)
    later = [cut + 37 for cut in cuts(samples[37:]) if cut > 300]
    assert later == [cut for cut in cuts(samples) if cut > 337]


@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 1), (5, -5), (0, 5e-324), (1e-300, 1e300), (-1.7e308, 1.7e308), (2**53, 2**53 + 2)],
)
def test_constant_stretches(cuts, low, high):
    assert cuts([low] * 1000) == []
    assert cuts([low] * 300 + [high] * 40 + [low] * 300) == [300, 340]


def test_a_stuck_sensor_is_a_chunk(cuts):
    samples = noise(3000)
    samples[1000:2000] = 0
    assert cuts(samples) == pytest.approx([1000, 2000], abs=5)


def test_rare_counts_are_not_changes(cuts):
    assert cuts(np.random.default_rng(0).poisson(0.05, 100_000)) == []


@pytest.mark.parametrize("spike", [30, -1e6, 1e300])
def test_a_spike_is_no_change_and_hides_none(cuts, spike):
    samples = noise(2000) + 6 * (np.arange(2000) >= 1000)
    samples[[0, 400, 980, 1999]] = spike
    assert cuts(samples) == [1000]


@pytest.mark.parametrize("missing", [np.nan, np.inf, -np.inf])
def test_missing_samples(cuts, missing):
    samples = noise(3000) + 6 * (np.arange(3000) >= 2000)
    samples[3::7] = missing
    assert cuts(samples) == [2000]
    samples[1002:1009] = missing
    assert cuts(samples) == [2000]
    samples[1001] = samples[:20] = samples[-5:] = missing
    assert cuts(samples) == [20, 1001, 1009, 2000]
    assert cuts([missing] * 500) == []


def test_a_few_samples(cuts):
    for length in range(8):
        assert cuts(np.arange(length) // 4) == []
    assert cuts([0, 0, 0, 0, 1, 1, 1, 1]) == [4]


def test_the_parameters(cuts):
    faint = noise(8000) + 0.5 * (np.arange(8000) >= 4000)
    assert cuts(faint) == []
    assert cuts(faint, "--max-window", 1024) == pytest.approx([4000], abs=100)
    brief = noise(1000) + 50 * (np.arange(1000) // 20 == 25)
    assert cuts(brief) == [500, 520]
    assert len(cuts(brief, "--min-window", 64)) < 2
    assert cuts(brief, "--threshold", 5000) == []
    assert cuts(brief, "--min", 30, "--max", 400) == [400, 500, 900]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--min-window 12", "min-window must be a power of two, not 12"),
        ("--max-window 100", "max-window must be a power of two, not 100"),
        ("--min-window 256", "min-window (256) must not exceed max-window (128)"),
        ("--max-window 2048", "from 4 to 1024"),
        ("--threshold 0", "strictly between"),
        ("--min 9 --max 8", "must not exceed"),
    ],
)
def test_bad_parameters(gpuchunk, options, complaint):
    assert complaint in gpuchunk.refusal("shift", *options.split(), "-", status=2)
