"""Runs `gpuchunk` from PATH against a daemon of the tests' own."""

import json
import os
import subprocess

import numpy as np
import pytest


class Command:
    """The program, with the daemon's addresses."""

    def __init__(self, local, tcp):
        self.tcp = tcp
        self.env = {**os.environ, "GPUCHUNK_ADDRESS": local}

    def start(self, *arguments, wrapper=(), **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        words = [*wrapper, "gpuchunk", *map(str, arguments)]
        return subprocess.Popen(words, **{"env": self.env, **pipes, **options})

    def run(self, *arguments, data=b"", status=0, **options):
        """Returns stdout and stderr."""
        with self.start(*arguments, **options) as process:
            out, err = process.communicate(None if "stdin" in options else data, timeout=120)
        assert process.returncode == status, err
        assert bool(err) == bool(status), err
        return (out or b"").decode(errors="surrogateescape"), err.decode(errors="replace")

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options)[0])

    def ends(self, *arguments, **options):
        return [chunk["end"] for chunk in self.json("window", *arguments, **options)["chunks"]]

    def results(self, *arguments, **options):
        lines = self.run(*arguments, "--format", "json", **options)[0].split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def channels(self, *arguments, **options):
        results = self.results("window", *arguments, **options)
        return {each["channel"]: [chunk["end"] for chunk in each["chunks"]] for each in results}

    def refusal(self, *arguments, status=1, **options):
        """The message of a run that fails and prints nothing else."""
        out, err = self.run(*arguments, status=status, **options)
        assert out == ""
        return err


@pytest.fixture(scope="session")
def gpuchunk(shared_daemon):
    return Command(shared_daemon.local, shared_daemon.tcp)


@pytest.fixture(params=["file", "pipe", "tcp"])
def given(request, gpuchunk, tmp_path):
    """Passes bytes to one of the Command's methods, by each route."""

    def call(method, data, *arguments):
        if request.param == "pipe":
            return method(*arguments, "-", data=data)
        path = tmp_path / "input"
        path.write_bytes(data)
        return method(*arguments, *(["--connect", gpuchunk.tcp] * (request.param == "tcp")), path)

    return call


@pytest.fixture
def spikes():
    """Makes zeros with spikes, which `window` cuts at exactly the given ends."""

    def make(ends, dtype="f8"):
        samples = np.zeros(ends[-1], dtype)
        samples[np.array(ends[:-1], int) - 1] = 100
        return samples

    return make
