"""The methods of bytes: many files, their names, and what they share."""

import csv
import hashlib
import io
import json
import os
import random
import resource
import socket
from pathlib import Path

import pytest

SHA = ["fastcdc", "--min", "1K", "--avg", "4K", "--max", "16K", "--digest", "sha256"]
UNREADABLE = "/proc/self/mem"  # a regular file that opens, and that not even root can read


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def lines(gpuchunk, *arguments, **options):
    out = gpuchunk.run(*arguments, "--format", "json", **options)[0]
    return [json.loads(line) for line in out.split("\n")[:-1]]


def rows(gpuchunk, *arguments, **options):
    out = gpuchunk.run(*arguments, "--format", "csv", **options)[0]
    return list(csv.DictReader(io.StringIO(out, newline="")))


@pytest.fixture(params=["local", "tcp"])
def route(request, gpuchunk):
    return ["--connect", gpuchunk.tcp] * (request.param == "tcp")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Empty, small and large files in turn, and enough small ones to fill batches both ways."""
    sizes = [0, 1, 256 << 10, (256 << 10) + 1, 5000, 3 << 20, 0, 70_000] * 2
    sizes += [250_000] * 20 + [9] * 1100
    files = {f"{i // 9:03}/{i:04}": noise(size, i) for i, size in enumerate(sizes)}
    files["npy"] = b"\x93NUMPY is no header here"
    folder = tmp_path_factory.mktemp("tree")
    write(folder, files)
    return folder, {f"./{name}": data for name, data in files.items()}


def test_every_chunk_has_its_digest(gpuchunk, tree, route):
    folder, files = tree
    results = lines(gpuchunk, *SHA, *route, ".", cwd=folder)
    assert [result["file"] for result in results] == list(files)
    for result, data in zip(results, files.values(), strict=True):
        pieces = [data[chunk["start"] : chunk["end"]] for chunk in result["chunks"]]
        assert b"".join(pieces) == data
        assert all(pieces)
        assert (result["length"], result["chunk_count"]) == (len(data), len(pieces))
        digests = [hashlib.sha256(piece).hexdigest() for piece in pieces]
        assert [chunk["digest"] for chunk in result["chunks"]] == digests


def test_company_changes_no_result(gpuchunk, tree, route):
    folder, files = tree
    for result in lines(gpuchunk, "xet", "--device", "cpu", *route, ".", cwd=folder)[:8]:
        alone = gpuchunk.json("xet", "--device", "cpu", "-", data=files[result["file"]])
        assert result == {**alone, "file": result["file"]}


def test_the_formats_agree(gpuchunk, tree):
    xet = ["xet", "--device", "cpu", tree[0] / "000"]
    results = lines(gpuchunk, *xet)
    assert results[0]["file_hash"] == "0" * 64
    assert gpuchunk.run(*xet, "--format", "csv")[0].startswith("start,end,digest,file,file_hash\n")
    assert rows(gpuchunk, *xet) == [
        {name: str(value) for name, value in chunk.items()}
        | {"file": r["file"], "file_hash": r["file_hash"] * (chunk["end"] == r["length"])}
        for r in results
        for chunk in r["chunks"]
    ]
    table = gpuchunk.run(*xet)[0].split("\n\n")
    for result, block in zip(results, table, strict=True):
        *listed, last = block.splitlines()[1:]
        assert [line.split()[3] for line in listed] == [c["digest"] for c in result.pop("chunks")]
        assert last.startswith(f"{result['file']}: {result['chunk_count']} chunk")
        assert last.endswith(f"file_hash {result['file_hash']}")
    assert lines(gpuchunk, *xet, "--summary") == results
    assert rows(gpuchunk, *xet, "--summary") == [{k: str(v) for k, v in r.items()} for r in results]


def test_what_a_walk_finds(gpuchunk, tmp_path):
    write(tmp_path, dict.fromkeys(["d/b", "d/a/z", "d/a.x", "d/B", "d/.hidden", "e/f"], b"x"))
    (tmp_path / "d/empty").mkdir()
    os.mkfifo(tmp_path / "d/pipe")
    for name, target in {"loop": ".", "out": "../e", "file": "b", "broken": "none"}.items():
        (tmp_path / "d" / name).symlink_to(target)
    results = lines(gpuchunk, "xet", "e/f", "d/", "-", "d/out", "d/file", cwd=tmp_path, data=b"x")
    inside = ["d/.hidden", "d/B", "d/a/z", "d/a.x", "d/b"]
    assert [result["file"] for result in results] == ["e/f", *inside, "-", "d/out/f", "d/file"]
    assert len({result["file_hash"] for result in results}) == 1
    empty = gpuchunk.run("fastcdc", "--format", "csv", tmp_path / "d/empty")[0]
    assert empty == "start,end,digest,file\n"


def test_names_of_any_bytes(gpuchunk, tmp_path):
    names = [b'a,"b"', b"back\\slash", b"line\nbreak\r", b"\x1b[2J\x7f", "é€😀\x85".encode()]
    names += [b"\xff", b"\xc3", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe2\x82x"]
    names = [name.decode(errors="surrogateescape") for name in sorted(names)]
    write(tmp_path, dict.fromkeys(names, b"x"))
    for options in [[], ["--summary"], ["--dedup"]]:
        for parse in [lines, rows]:
            found = parse(gpuchunk, "xet", *options, *names, cwd=tmp_path)
            assert [result["file"] for result in found[: len(names)]] == names
        table = gpuchunk.run("xet", *options, *names, cwd=tmp_path)[0]
        assert table.replace("\n", "").isprintable()
        assert "line\\x0abreak" in table
        assert "é€😀" in table
    assert "gone\\x0a: No such" in gpuchunk.refusal("xet", "gone\n", cwd=tmp_path)


def test_unreadable_files_leave_the_rest(gpuchunk, tmp_path, route):
    write(tmp_path, {"small": b"x", "large": noise(1 << 20)})
    files = ["absent", "small", UNREADABLE, "large", "-", "small"]
    with (tmp_path / "large").open("ab") as write_only:
        options = {"cwd": tmp_path, "status": 1, "stdin": write_only}
        out, err = gpuchunk.run("xet", "--format", "json", *route, *files, **options)
    assert [json.loads(line)["file"] for line in out.splitlines()] == ["small", "large", "small"]
    subjects = [line.split(": ")[1] for line in err.splitlines()]
    assert subjects == ["absent", UNREADABLE, "standard input"]


def test_a_file_that_misstates_its_size(gpuchunk):
    results = lines(gpuchunk, *SHA, "/proc/version", "/proc/version")
    assert results[0]["length"] == len(Path("/proc/version").read_bytes())


def test_few_descriptors_are_enough(gpuchunk, tmp_path):
    write(tmp_path, {f"{i}": bytes(300_000) for i in range(60)})

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert len(lines(gpuchunk, "xet", "--summary", tmp_path, preexec_fn=limit)) == 60


def test_a_failure_of_every_file_is_told_once(gpuchunk, tree):
    assert gpuchunk.refusal("xet", "--device", 999, "--dedup", tree[0]).count("\n") == 1


def sharing(results):
    """What --dedup should say of each file, from the listed chunks."""
    seen = set()
    for result in results:
        new = {c["digest"]: c["end"] - c["start"] for c in result["chunks"]}
        new = {digest: size for digest, size in new.items() if digest not in seen}
        seen |= set(new)
        counts = {name: result[name] for name in ["file", "length", "chunk_count"]}
        yield {**counts, "unique_bytes": sum(new.values()), "unique_chunks": len(new)}


@pytest.mark.parametrize("method", [SHA, ["xet"]])
def test_dedup(gpuchunk, tmp_path, method):
    base = noise(8 << 20)
    edited = base[:100_000] + b"inserted" + base[100_000:]
    write(tmp_path, {"a": base, "b": edited, "c": b"", "d": base, "e": bytes(1 << 20), "f": b"x"})
    expected = list(sharing(lines(gpuchunk, *method, tmp_path)))
    assert 0 < expected[1]["unique_bytes"] < 400_000
    total = {name: sum(each[name] for each in expected) for name in list(expected[0])[1:]}
    dedup = [*method, "--dedup", tmp_path]
    assert lines(gpuchunk, *dedup) == [*expected, {"files": 6, **total}]
    assert lines(gpuchunk, *dedup, "--summary") == [{"files": 6, **total}]
    assert rows(gpuchunk, *dedup) == [
        {name: str(value) for name, value in each.items()}
        for each in [*expected, {"file": "", **total}]
    ]
    table = gpuchunk.run(*dedup)[0].splitlines()
    assert table[4].split()[2:] == ["0", "0", "100.0%", str(tmp_path / "d")]
    assert table[-1].split()[:4] == [str(value) for value in total.values()]


def fail_midway(gpuchunk, data, *arguments, shown=b""):
    """The output of a run whose standard input gives `data`, and breaks once `shown` is out."""
    ours, theirs = socket.socketpair()
    theirs.send(b"a socket that is closed with this unread resets its peer")
    with theirs, gpuchunk.start(*arguments, stdin=theirs, bufsize=0) as process:
        with ours:
            ours.sendall(data)
            out = b""
            while shown not in out:
                more = process.stdout.read(100)
                assert more
                out += more
        rest, err = process.communicate(timeout=120)
    assert process.returncode == 1
    assert b"standard input: Connection reset" in err
    return (out + rest).decode().splitlines()


def test_a_file_that_fails_midway_counts_for_nothing(gpuchunk, tmp_path):
    data = noise(8 << 20)
    write(tmp_path, {"a": data[:300_000] + noise(2 << 20, 1), "b": data + noise(1 << 20, 1)})
    files = [tmp_path / "a", "-", tmp_path / "b"]
    dedup = fail_midway(gpuchunk, data, *SHA, "--dedup", "--format", "json", *files)
    assert [json.loads(line) for line in dedup] == lines(gpuchunk, *SHA, "--dedup", tmp_path)


def test_a_file_that_fails_midway_spoils_no_other(gpuchunk, tmp_path):
    write(tmp_path, {"a": b"abc"})
    xet = [noise(600_000), "xet", "-", tmp_path / "a", "--format"]
    broken, whole = fail_midway(gpuchunk, *xet, "json", shown=b"digest")
    assert broken.startswith('{"method":"xet","file":"-","chunks":[{')
    assert "]" not in broken
    assert json.loads(whole)["length"] == 3
    *_, last, mark, other = fail_midway(gpuchunk, *xet, "csv", shown=b",-")
    assert last.endswith(",-,")
    assert mark == "incomplete,incomplete"
    assert other.startswith("0,3,")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fastcdc --dedup --digest none -", "needs a digest"),
        ("fastcdc --digest md5 -", "blake3|sha256|none"),
        ("fastcdc --min 128K -", "min"),
        ("xet --dtype u8 -", "unknown option"),
        ("plan xet a b", "unexpected argument 'b'"),
    ],
)
def test_wrong_command_lines(gpuchunk, line, words):
    assert words in gpuchunk.refusal(*line.split(), status=2)


def test_plan_and_bench(gpuchunk):
    plan = gpuchunk.json("plan", "xet", "-", data=b"1\n" * 512)
    assert plan == gpuchunk.json("plan", "xet", "--size", "1K")
    figures = gpuchunk.json("bench", "xet", "--size", (8 << 20) + 1, "--duration", 0)
    assert figures["dtype"] == "u8"
    assert 100 < figures["chunk_count"] < 160
