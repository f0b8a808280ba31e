"""What pip installs, and the manual's examples."""

import doctest
import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def test_the_wheel_has_only_the_package_and_the_programs():
    wheel = os.environ["GPUCHUNK_TEST_WHEEL"]
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    others = {re.sub(r".*\.data/", "", name) for name in names if not name.endswith(".py")}
    assert others == {
        "gpuchunk/_native.abi3.so",
        "gpuchunk/_native.pyi",
        "gpuchunk/gpuchunkd",
        "gpuchunk/py.typed",
        "scripts/gpuchunk",
        "scripts/gpuchunkd",
    }
    assert "-abi3-" in wheel


@pytest.mark.usefixtures("no_daemon")
@pytest.mark.parametrize("route", ["from-wheel", "from-git"])
def test_an_environment_that_is_not_activated(route, tmp_path):
    programs = Path(os.environ["GPUCHUNK_TEST_VENVS"], route, "bin")
    bare = {"env": {"PATH": "/nowhere", "XDG_RUNTIME_DIR": tmp_path}, "cwd": tmp_path, "text": True}
    program = "import gpuchunk; print(gpuchunk.Client().window([0, 0, 9, 0, 0, 0], window=2).ends)"
    assert subprocess.check_output([programs / "python", "-c", program], **bare) == "[3 6]\n"
    command = [programs / "gpuchunk", "window", "--window", "2", "--format", "csv", "-"]
    printed = subprocess.check_output(command, input="0\n0\n9\n0\n0\n0\n", **bare)
    assert printed == "start,end\n0,3\n3,6\n"


def test_the_manuals_examples(shared_daemon, monkeypatch, tmp_path):
    monkeypatch.setenv("GPUCHUNK_ADDRESS", shared_daemon.local)
    monkeypatch.chdir(tmp_path)
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, MANUAL.name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted) == (0, MANUAL.read_text().count(">>> "))
