"""Tables as people save them give the clean file's numbers, or a refusal that says why."""

import csv
import io
import random

import pytest

FLOW = [1.5, -2.25, 1013.125, 0.0, 7.0] * 8
CLEAN = "day,flow\n" + "".join(f"2024-03-{i:02},{value}\n" for i, value in enumerate(FLOW))
BODY = CLEAN.partition("\n")[2]
LONE = "".join(f"{value}\n" for value in FLOW)
ECHO = ["window", "--stats", "--max", 1]


def echo(gpuchunk, text, *arguments):
    """The samples that were read, each as the mean of a chunk of its own."""
    chunks = gpuchunk.json(*ECHO, *arguments, "-", data=text.encode(errors="surrogateescape"))
    assert [chunk["start"] for chunk in chunks["chunks"]] == [*range(chunks["length"])]
    return [chunk["mean"] for chunk in chunks["chunks"]]


def saved(note="", **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([note, *line.split(",")] for line in CLEAN.splitlines())
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "    ").replace("\n", "\n  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": saved(quoting=csv.QUOTE_ALL).replace(".", ","),
    "CRLF and a BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN[:-1],
    "quotes": saved(quoting=csv.QUOTE_ALL),
    "quotes that hold anything": saved('a, "b"\n1,2,3\r\n'),
    "doubled quotes": saved('"a",1,""'),
    "a quote within a cell": CLEAN.replace("-03-", '"'),
    "blanks around quotes": saved("a, b", quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "commas and tabs": CLEAN.replace(",", ",\t"),
    "blanks and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "R's write.table": '"flow"\n' + "".join(f'"{i}" {v}\n' for i, v in enumerate(FLOW, 1)),
    "rows struck out": CLEAN.replace("2024-03-07", "#2024-03-06,999\n#restart\n2024-03-07"),
    "spaces": CLEAN.replace(",", " , "),
    "a title": "Pump 7, north station, 2024\n" + CLEAN,
    "a padded title": "Pump log,\n,\n" + CLEAN,
    "a title with quotes": '"North" station\n\n' + CLEAN,
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# 1,2\n" * 1500 + CLEAN.replace("7.0\n", "7.0\n# 3,4\n"),
    "a header in a comment": "# " + CLEAN,
    "empty last rows": CLEAN + ",\n\n,\n \n",
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "a delimiter after each row": "day,flow\n" + BODY.replace("\n", ",\n"),
    "a minus sign": CLEAN.replace(",-", ",\u2212"),
    "Latin-1": CLEAN.replace("day", "journ\udce9e"),
    "one column": "flow\n" + LONE + "\n\n",
    "one column under a title": "Pump log\n\nflow\n" + LONE,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(gpuchunk, form):
    assert echo(gpuchunk, FORMS[form]) == FLOW
    assert echo(gpuchunk, FORMS[form], "--column", "FLOW") == FLOW


def test_columns_by_name_and_number(gpuchunk):
    text = 'a,A,Débit,"x, y",1\n1,2,3,4,5\n'
    for value, name in enumerate(["a", "A", "DÉBIT", "X, Y", "1"], 1):
        assert echo(gpuchunk, text, "--column", name, "--header", 1) == [value]
    assert echo(gpuchunk, text, "--column", 4, "--header", 1) == [4]
    assert echo(gpuchunk, BODY) == FLOW


def test_what_only_resembles_another_form(gpuchunk):
    assert echo(gpuchunk, "0\n" + LONE.replace("7.0", "7")) == [0, *FLOW]
    assert echo(gpuchunk, "hour,v\n2024-03-01 12,5\n") == [5]
    assert echo(gpuchunk, "flow, l/s\n1,5\n2\n", "--decimal", "comma") == [1.5, 2]
    assert echo(gpuchunk, "order,v\n#1,5\n#2,6\n") == [5, 6]
    assert echo(gpuchunk, "t,v\n1,5\n#REF!,6\n3,7\n", "--column", "v") == [5, 6, 7]
    assert echo(gpuchunk, "kind,v\nmean,5\nspread,6\n") == [5, 6]


def test_empty_first_cells_count_as_rows(gpuchunk):
    assert gpuchunk.ends("--max", 1, "-", data=b'""\n""\n5\n6\n') == [3, 4]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_in_cells_across_buffers(gpuchunk, given, end):
    count = 60_000
    rows = "".join(f'"a,{end}""{row}""{end}",{row % 7}{end}' for row in range(count))
    data = f"note,v{end}{rows}".encode()
    [chunk] = given(gpuchunk.json, data, "window", "--stats", "--min", count)["chunks"]
    assert chunk["end"] == count
    assert chunk["mean"] == pytest.approx(sum(row % 7 for row in range(count)) / count, 1e-12)
    refusal = given(gpuchunk.refusal, data + b"x,y", "window", "--summary")
    assert f"line {3 * count + 2}, column 'v'" in refusal


def test_numbers_of_every_length_are_rounded_once(gpuchunk):
    rng = random.Random(1)
    runs = ["".join(rng.choices("0123456789", k=size)) for size in range(1, 31)]
    fractions = [f"{run[:point]}.{run[point:]}" for run in runs for point in range(len(run) + 1)]
    cells = [*runs, *fractions, *(f"-{cell}e-7" for cell in fractions)]
    table = "i;v\n" + "".join(f"1;{run}\n" for run in runs)  # which shows no decimal mark
    for text, written in (table, runs), ("v\n" + "\n".join(cells), cells):
        assert [*map(float, echo(gpuchunk, text, "--column", "v"))] == [*map(float, written)]


@pytest.mark.parametrize("stray", ["/", ":", "\u00b0"])
def test_a_stray_character_among_many_digits(gpuchunk, stray):
    for place in range(9):
        data = f"1\n{'7' * place}{stray}{'7' * 9}\n".encode()
        assert "line 2 is not a number" in gpuchunk.refusal("window", "-", data=data)


def test_missing_samples(gpuchunk):
    assert echo(gpuchunk, "v\nNA\n1\nNaN\n#N/A\nnull\n2\n") == [None, 1, None, None, None, 2]


# A file, the words of its refusal, and then options with the samples that each gives.
AMBIGUOUS = [
    ("1,5\n2,25\n", "--decimal comma", {"--decimal comma": [1.5, 2.25], "--column 2": [5, 25]}),
    (
        "v\n1,5\n",
        "--delimiter comma",
        {"--decimal ,": [1.5], "--delimiter , --header 1 --column 1": [1]},
    ),
    ("v\n1,5\n2\n", "--decimal comma", {"--decimal comma": [1.5, 2]}),
    ("1,500\n2,250.5\n", "--decimal point", {"--decimal point": [1500, 2250.5]}),
    ("t\tv\nx\t1,500\n", "--decimal", {"--decimal point": [1500], "--decimal comma": [1.5]}),
    ("t;v\nx;987\nx;1.234\n", "--decimal", {"--decimal comma": [987, 1234]}),
    ('t,v\nx,"1,234.5"\n', "--decimal", {"--decimal point": [1234.5]}),
    ("t;v\nx;1\u00a0234,5\n", "--decimal", {"--decimal comma": [1234.5]}),
    ("log\nv\n1\n", "--header", {"--header 2": [1], "--column v": [1]}),
    ("t,v\ns,volt\nx,1\n", "--header", {"--header 2": [1]}),
    ("log\nt,v\ns,volt\n,Avg\nx,1\n", "FIRST-LAST", {"--header 2-4 --column v": [1]}),
    ("date,2024\n1/1,5\n1/2,6\n", "--header", {"--header 1": [5, 6], "--header 0": [2024, 5, 6]}),
    (",101\n1/1,5\n1/2,6\n", "--header", {"--header 1": [5, 6]}),
    ("0\n" + LONE, "--header", {"--header 1": FLOW, "--header 0": [0, *FLOW]}),
    ("1,5 2,5\n", "--column", {"--column 1": [1.5], "--column 2": [2.5]}),
    ("Pump log\nx,1\n", "--header", {"--header 1": [1]}),
    (",0\n0,1.5\n1,2.5\n", "--header", {"--header 1 --column 0": [1.5, 2.5]}),
    ("t,2020\n1,5\n2,6\n", "--header", {"--header 1 --column 2020": [5, 6]}),
    ("0,1\n1,2.5\n2,x\n", "--header", {"--header 0 --column 1 --delimiter comma": [0, 1, 2]}),
    ("a,b\n1,2\n", "1 'a', 2 'b'. Choose with --column", {"--column b": [2], "--time a": [2]}),
]


@pytest.mark.parametrize(("text", "words", "readings"), AMBIGUOUS)
def test_an_ambiguous_file_names_the_option(gpuchunk, text, words, readings):
    assert words in gpuchunk.refusal(*ECHO, "-", data=text.encode())
    for options, samples in readings.items():
        assert echo(gpuchunk, text, *options.split()) == samples


def test_thousands_beside_a_column_of_decimal_commas(gpuchunk):
    text = "count\tlevel\n987\t1,5\n1.234\t2,5\n"
    assert "--decimal" in gpuchunk.refusal(*ECHO, "--column", "count", "-", data=text.encode())
    assert echo(gpuchunk, text, "--column", "count", "--decimal", "comma") == [987, 1234]
    assert echo(gpuchunk, text.replace(",", "."), "--column", "count") == [987, 1.234]


def test_a_decimal_comma_after_many_integers(gpuchunk):
    assert echo(gpuchunk, "t;v\n" + "x;1\n" * 1200 + "x;2,5\n")[-2:] == [1, 2.5]


REFUSALS = {
    "line 3, column 'flow', is not a number: '-2.2x'": CLEAN.replace("-2.25", "-2.2x", 1),
    "line 2, column 'flow', is not a number: 'oops'": CLEAN.replace("1.5", "oops", 1),
    "line 1 may be a header, a title or data": BODY.replace("1.5", "oops", 1),
    "line 5, column 'v', is not a number: '?[0m'": 't,v\n"a\nb",1\n' + "c" * 2000 + ",1\nd,\x1b[0m",
    "line 42, column 'flow', is not a number: '1,5'": CLEAN.replace(",", ";") + "x;1,5\n",
    "line 42 has 3 cells, not 2": CLEAN + "x,1,5\n",
    "line 42 has 1 cell, not 2": CLEAN + "2024-0",
    "line 42 opens a quote that is not closed": CLEAN + '"x,1\n',
    "line 42 has a stray quote": CLEAN + '"x"y,1\n"z",2\n',
    "line 402 holds a NUL byte": CLEAN + BODY * 9 + "x,1\0\0",
    "line 42, column 'flow', is not a number: 'flow'": CLEAN + CLEAN,
    "line 1202 has a number in column 2 too": "a,b\n" + "1,\n" * 1200 + "1,2\n",
    "line 42 is a total": CLEAN + "Total,8155\n",
    "line 43 is a total": CLEAN + ",\nAverage:,204\nMax,1013.125\n",
    "1 't', 2 'share'. Choose": "t,share\n1,5%\n2,6%\n",
    "'$5'. Save the column as plain numbers": "t,v\nx,1\nx,$5\n",
    "line 2 is not a number: 'x,$5'": "t,v\nx,$5\n",
}


@pytest.mark.parametrize("words", REFUSALS)
def test_refusals(gpuchunk, words):
    assert words in gpuchunk.refusal("window", "-", data=REFUSALS[words].encode())


@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("options", ["--column a", "--column b", "--column 2", "--time a"])
def test_a_short_row_after_one_whole_row(gpuchunk, delimiter, options):
    data = "a,b\n1,2\n3\n".replace(",", delimiter).encode()
    refusal = gpuchunk.refusal("window", *options.split(), "-", data=data)
    assert "line 3 has 1 cell, not 2: '3'" in refusal


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--column c", 1, "no column 'c', only 1 'a', 2 'a', 3 'b'"),
        ("--column a", 1, "2 columns are named 'a'"),
        ("--column b,3", 1, "column 3 twice"),
        ("--column b --time 0", 1, "no column '0'"),
        ("--header 9", 1, "past the file's end"),
        ("--header 1-9", 1, "past the file's end"),
        ("--header 2-1", 2, "'2-1'"),
        ("--column b --dtype f32", 2, "no columns"),
        ("--delimiter x", 2, "semicolon"),
    ],
)
def test_wrong_options(gpuchunk, options, status, words):
    arguments = ["window", *options.split(), "-"]
    assert words in gpuchunk.refusal(*arguments, data=b"a,a,b\n1,2,3\n", status=status)


def test_too_few_names_are_not_matched_to_columns(gpuchunk):
    arguments = ["window", "--header", 1, "--column", "a", "-"]
    assert "no column 'a'" in gpuchunk.refusal(*arguments, data=b"a b\n1 5 6\n2 7 8\n")


def test_live_rows_show_their_cuts(gpuchunk):
    with gpuchunk.start("window", "--format", "csv", "--time", "t", "-", bufsize=0) as process:
        for line in ["t,v", *(f"{row}s,{100 * (row == 49)}" for row in range(100))]:
            process.stdin.write(f"{line}\r\n".encode())
        process.stdout.readline()
        assert process.stdout.readline() == b"0,50,0s,49s\n"
        assert process.communicate()[0] == b"50,100,50s,99s\n"
