"""Prints one count of all test cases, from meson's testlog.json and pytest's JUnit report."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_program(program):
    """meson knows only whole programs, so cmocka's cases are counted from what it printed."""
    output = program.get("stdout", "") + program.get("stderr", "")
    passed = output.count("[       OK ]")
    skipped = sum(map(int, re.findall(r"(\d+) SKIPPED TEST", output)))
    failed = output.count("[ RUN      ]") - passed - skipped
    if program["result"] not in ("OK", "SKIP"):
        return Counter(passed=passed, skipped=skipped, failed=max(failed, 1))
    whole = Counter(["passed" if program["result"] == "OK" else "skipped"])
    return +Counter(passed=passed, skipped=skipped, failed=failed) or whole


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def main(meson_log, pytest_report):
    counts = Counter(map(outcome, ElementTree.parse(pytest_report).iter("testcase")))
    for line in Path(meson_log).read_text().splitlines():
        counts += count_program(json.loads(line))
    print(", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))


if __name__ == "__main__":
    main(*sys.argv[1:])
