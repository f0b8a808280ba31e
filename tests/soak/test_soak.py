"""A few seconds of the soak, which itself checks the answers and that all is let go."""

from soak.soak import soak


def test_a_short_soak(start_daemon):
    daemon = start_daemon("--metrics", "127.0.0.1:0")
    record = soak(daemon, seconds=4, connections=40, devices=["auto"], beat=0.5)
    assert record.outcomes["killed"] > 0
    assert record.outcomes["right"] > 0
