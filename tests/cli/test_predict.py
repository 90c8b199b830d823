"""`predict` on files of many blocks: its numbers, notes and failures."""

import json
import random

import pytest

ROWS = 40_000
HEADER = "size,rate,proto,label\n"


def rows(count, seed=1):
    draw = random.Random(seed)
    for _ in range(count):
        size, proto = draw.gauss(0, 3), draw.choice(["tcp", "udp", "a protocol with a long name"])
        bad = size + (proto == "udp") + draw.gauss(0, 0.4) > 1
        yield f"{size:.4f},{draw.randrange(999)},{proto},{'attack' if bad else 'normal'}\n"


@pytest.fixture
def lines(dendrix, tmp_path):
    """Trains m.json, and gives the lines of a file to score."""
    (tmp_path / "train.csv").write_text(HEADER + "".join(rows(3000, seed=2)))
    dendrix("train", "train.csv", "-o", "m.json")
    return [HEADER, *rows(ROWS)]


def predict(dendrix, lines, *flags, **more):
    (dendrix.folder / "new.csv").write_bytes("".join(lines).encode("latin-1"))
    return dendrix("predict", "m.json", "new.csv", *flags, **more)


def test_verdicts_are_those_of_explain_on_any_threads_and_through_a_pipe(dendrix, lines):
    lines[7] = '"1,234.5",NA,"TCP",normal\n'
    lines[30_000] = ",,unheard of,normal\n"
    printed = predict(dendrix, lines, "--threads", 3).stdout
    explained = dendrix("explain", "m.json", "new.csv", "--json", "--reasons", 1).stdout
    verdicts = [line.split(",") for line in printed.splitlines()[1:]]
    assert len(verdicts) == ROWS
    for (row, label, score), line in zip(verdicts, explained.splitlines(), strict=True):
        expected = json.loads(line)
        assert (int(row), label) == (expected["row"], expected["label"])
        assert float(score) == pytest.approx(expected["score"], rel=1e-5)
        assert not score.endswith("0") or "e" in score or score == "0"
    assert predict(dendrix, lines, "--threads", 1).stdout == printed
    assert dendrix("predict", "m.json", "-", input="".join(lines)).stdout == printed


def test_stray_words_are_counted_over_the_whole_file(dendrix, lines):
    lines[20_000] = "big,1,tcp,normal\n"
    lines[39_000] = lines[39_001] = "huge,1,tcp,normal\n"
    note = predict(dendrix, lines).stderr
    assert "line 20001: 'big' in column 'size'" in note
    assert "(3 such" in note


@pytest.mark.parametrize(
    ("line", "words"), [("1,2\n", "expected 4 fields"), ("1,2,caf\xe9,normal\n", "not UTF-8")]
)
def test_a_failure_leaves_nothing_that_looks_complete(dendrix, lines, line, words):
    late = predict(dendrix, [*lines, line], status=1)
    assert f"line {ROWS + 2}: " in late.stderr
    assert words in late.stderr
    assert late.stdout.splitlines()[-1].startswith("incomplete")
    assert predict(dendrix, [*lines[:500], line], status=1).stdout == ""


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_column_of_unseen_categories_is_noted(dendrix, lines, command):
    assert "not in training" not in dendrix(command, "m.json", "train.csv").stderr
    numbered = "".join(lines).replace("tcp", "6").replace("udp", "17")
    note = dendrix(command, "m.json", "-", input=numbered).stderr
    assert note.count("column 'proto'") == 1
    assert "not in training" in note


def test_a_data_file_in_place_of_the_model_is_refused(dendrix, lines, tmp_path):
    (tmp_path / "log.json").write_text('{"size": 1}\n' * 200_000)
    for path in ("log.json", "train.csv"):
        assert "not a Dendrix model" in dendrix("predict", path, "train.csv", status=1).stderr


def test_a_weight_column_that_is_also_ignored_still_weighs(dendrix, lines):
    flags = ["train", "train.csv", "-o", "-", "--weight", "rate"]
    assert dendrix(*flags, "--ignore", "rate").stdout == dendrix(*flags).stdout


@pytest.mark.parametrize("command", ["predict", "evaluate", "explain", "watch"])
def test_a_header_in_another_letter_case_gives_the_same_result(dendrix, lines, command):
    def output(header):
        (dendrix.folder / "new.csv").write_text(
            header + "".join(lines[1:200]) + header + lines[200]
        )
        return dendrix(command, "m.json", "new.csv").stdout

    assert output("SIZE,Rate,Proto,LABEL\n") == output(HEADER) != ""


def test_a_name_as_it_was_trained_wins_over_its_other_letter_case(dendrix, lines):
    doubled = ["SIZE," + HEADER, *("99," + line for line in lines[1:200])]
    assert predict(dendrix, doubled).stdout == predict(dendrix, lines[:200]).stdout


def test_a_reordered_header_in_another_letter_case_is_no_row(dendrix, lines):
    parts = ["SIZE,RATE,PROTO,LABEL\n", *lines[1:99], "RATE,SIZE,PROTO,LABEL\n", *lines[99:200]]
    assert "line 100: this header differs" in predict(dendrix, parts, status=1).stderr


def test_training_files_may_differ_in_letter_case_and_an_empty_one_is_noted(dendrix, lines):
    def train(header, **more):
        (dendrix.folder / "more.csv").write_text(header + "".join(lines[1:500]))
        return dendrix("train", "train.csv", "more.csv", "none.csv", "-o", "-", **more)

    (dendrix.folder / "none.csv").write_text(HEADER)
    assert train(HEADER.upper()).stdout == train(HEADER).stdout
    assert "none.csv has no rows of data" in train(HEADER).stderr
    assert "train.csv has a header, but more.csv has none" in train("", status=1).stderr
