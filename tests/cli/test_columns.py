"""The choice of label, and the columns that are left out."""

import csv
import random

import pytest

ROWS = 200
LABELS = [int(i % 3 == 0) for i in range(ROWS)]


def draw(make, seed=1):
    source = random.Random(seed)
    return [make(source) for _ in range(ROWS)]


NOISE = draw(lambda r: round(r.gauss(0, 1), 3))
COIN = draw(lambda r: r.randrange(2))


@pytest.fixture
def write(tmp_path):
    def write(columns):
        with (tmp_path / "data.csv").open("w", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return "data.csv"

    return write


def left_out(report):
    return {c["name"]: c["reason"] for c in report["columns"] if c["role"] == "left out"}


def by_label(normal, anomaly):
    return [anomaly if label else normal for label in LABELS]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", range(1, ROWS + 1), "a row number"),
        ("n", range(5000, 5000 + ROWS), "a row number"),
        ("n", random.Random(1).sample(range(ROWS), ROWS), "a row number"),
        ("Unnamed: 0", draw(lambda r: r.randrange(10**6)), "a row number"),
        ("customerID", draw(lambda r: r.randrange(10**6)), "a unique id"),
        ("key", draw(lambda r: f"K{r.getrandbits(64):x}"), "a unique id"),
        ("when", draw(lambda r: f"2024-03-{r.randint(10, 28)}T10:00:00Z"), "a timestamp"),
        ("when", draw(lambda r: f"2{r.randint(1, 9)}/07/16 00"), "a timestamp"),
        ("time_end", draw(lambda r: 1594252761861905 + r.randrange(10**9)), "a timestamp"),
        ("t", [1.7e9 + 60 * i for i in range(ROWS)], "a timestamp"),
        ("from", draw(lambda r: f"10.0.0.{r.randint(1, 5)}"), "an address"),
        ("from", draw(lambda r: f"fe80::{r.randint(1, 5)}"), "an address"),
        ("nic", draw(lambda r: f"00:10:22:33:44:0{r.randint(1, 5)}"), "an address"),
        ("Src IP", draw(lambda r: r.randint(1, 5)), "an address"),
        ("attack_cat", by_label("Normal", "DoS"), "a second label"),
        ("label_text", by_label("fine", "bad"), "a second label"),
        ("is_attack", LABELS, "a second label"),
        ("class", by_label("fine", "bad"), "a second label"),
    ],
)
def test_a_misleading_column_is_left_out_unless_kept(dendrix, write, name, values, reason):
    path = write({"x": NOISE, name: values, "label": LABELS})
    report = dendrix.json("inspect", path)
    assert (left_out(report), report["problem"]) == ({name: reason}, None)
    report = dendrix.json("inspect", path, "--keep", name)
    assert (left_out(report), report["problem"]) == ({}, None)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", sorted(draw(lambda r: r.randrange(10**5, 10**7)))),
        ("bytes", draw(lambda r: r.randrange(10**9, 2 * 10**9))),
        ("hour", [i % 24 for i in range(ROWS)]),
        ("time", draw(lambda r: r.randrange(300))),
        ("sensor_id", draw(lambda r: r.randrange(8))),
        ("humid", draw(lambda r: r.randrange(10**6))),
        ("index", draw(lambda r: r.random())),
        ("orig_ip_bytes", draw(lambda r: r.randrange(10**6))),
        ("angle_of_attack", draw(lambda r: r.random())),
        ("flow_label", draw(lambda r: r.randrange(4))),
        ("version", draw(lambda r: f"1.0.2.{r.randrange(4)}")),
        ("age_band", draw(lambda r: r.choice(["10-19", "20-29"]))),
        ("city", draw(lambda r: f"city{r.randrange(150)}")),
        ("constant", [7] * ROWS),
        ("dest_port", [f"{port}/tcp" for port in range(ROWS)]),
    ],
)
def test_a_real_feature_stays(dendrix, write, name, values):
    report = dendrix.json("inspect", write({name: values, "x": NOISE, "label": LABELS}))
    assert (left_out(report), report["problem"]) == ({}, None)


@pytest.mark.parametrize("values", [by_label("open", "closed"), by_label("", "ticket")])
def test_a_category_that_gives_the_label_stops_training(dendrix, write, values):
    path = write({"x": NOISE, "case": values, "label": LABELS})
    message = dendrix("train", path, "-o", "model", status=1).stderr
    assert all(word in message for word in ("'case'", "--ignore", "--keep"))
    dendrix("train", path, "-o", "model", "--ignore", "case")
    dendrix("train", path, "-o", "model", "--keep", "case")


def test_one_error_or_mere_chance_clears_a_category(dendrix, write):
    nearly = ["open", *by_label("open", "closed")[1:]]
    path = write({"x": NOISE, "case": nearly, "label": LABELS})
    assert dendrix.json("inspect", path)["problem"] is None
    path = write({"x": NOISE[:6], "case": "aaabbb", "label": "000111"})
    assert dendrix.json("inspect", path)["problem"] is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("heat", [100 * label + noise for label, noise in zip(LABELS, NOISE, strict=True)]),
        ("dest_port", by_label("53/udp", "23/tcp")),
    ],
)
def test_a_strong_number_is_kept_and_named(dendrix, write, name, values):
    path = write({name: values, "x": NOISE, "label": LABELS})
    assert f"'{name}'" in dendrix("train", path, "-o", "model").stderr
    assert left_out(dendrix.json("inspect", path)) == {}


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"TARGET": LABELS, "x": NOISE, "flag": COIN}, "TARGET"),
        ({"x": NOISE, "y": LABELS}, "y"),
        ({"x": NOISE, "y": draw(lambda r: r.choice(["normal.", "smurf.", "back."]))}, "y"),
        ({"x": NOISE, "y": by_label("normal", "dos"), "z": draw(lambda r: r.randrange(22))}, None),
        ({"x": NOISE, "anomaly": LABELS, "flag": COIN}, None),
        ({"x": NOISE, "Outcome": LABELS, "flag": COIN}, None),
        ({"Outcome": LABELS, "flag": COIN, "x": NOISE}, "Outcome"),
        ({"is_fraud": LABELS, "result": COIN, "x": NOISE}, "is_fraud"),
        ({"x": NOISE, "result": NOISE[::-1], "y": LABELS}, "y"),
        ({"x": NOISE, "outcome": COIN, "y": by_label("normal", "dos")}, "y"),
        ({"x": NOISE, "outcome": COIN, "is_attack": LABELS}, "is_attack"),
        ({"outcome": COIN, "y": by_label("normal", "dos"), "x": NOISE}, None),
    ],
)
def test_the_label_column(dendrix, write, columns, label):
    report = dendrix.json("inspect", write(columns))
    if label:
        assert (report["label"]["column"], report["problem"]) == (label, None)
    else:
        assert report["label"] is None
        assert "--label" in report["problem"]


def test_two_label_names_that_disagree_need_a_choice(dendrix, write):
    path = write({"x": NOISE, "class": draw(lambda r: r.randrange(3)), "target": LABELS})
    assert "--label" in dendrix.json("inspect", path)["problem"]
    report = dendrix.json("inspect", path, "--label", "target")
    assert (left_out(report), report["problem"]) == ({}, None)


def test_unlabelled_rows_are_counted(dendrix, write):
    path = write({"x": NOISE, "label": ["", "?", *LABELS[2:]]})
    label = dendrix.json("inspect", path)["label"]
    assert (label["normal_rows"], label["anomaly_rows"], label["unlabelled_rows"]) == (132, 66, 2)
    assert "no label: 2" in dendrix("train", path, "-o", "model").stderr


def test_all_normal_takes_no_label_by_position(dendrix, write):
    report = dendrix.json("inspect", write({"x": NOISE, "pump": LABELS}), "--all-normal")
    assert (report["label"], left_out(report), report["problem"]) == (None, {}, None)


@pytest.mark.parametrize(("name", "value"), [("ATT_FLAG", 0), ("outcome", "normal.")])
def test_all_normal_does_not_learn_from_an_unused_label(dendrix, write, name, value):
    report = dendrix.json("inspect", write({"x": NOISE, name: [value] * ROWS}), "--all-normal")
    assert list(left_out(report)) == [name]


def test_the_peer_in_a_zeek_log_is_the_other_end(dendrix, write):
    hosts = draw(lambda r: f"10.0.0.{r.randint(1, 5)}")
    path = write({"id.orig_h": hosts, "id.resp_h": hosts[::-1], "x": NOISE, "label": LABELS})
    report = dendrix.json("inspect", path, "--ordered", "--antigen", "id.orig_h")
    assert [c["role"] for c in report["columns"]] == ["antigen", "peer", "feature", "label"]


def test_the_peer_in_a_suricata_log_is_the_other_end(dendrix, shared):
    log = shared / "formats/suricata/eve.json"
    report = dendrix.json("inspect", log, "--all-normal", "--ordered", "--antigen", "dest_ip")
    assert [c["name"] for c in report["columns"] if c["role"] == "peer"] == ["src_ip"]


def test_the_text_report_shows_decisions_and_no_control_characters(dendrix, write):
    path = write({"id": range(ROWS), "x\x1b[2J": NOISE, "label": by_label("Benign", "Bot")})
    text = dendrix("inspect", path).stdout
    assert all(words in text for words in ("a row number", "benign", "200 rows"))
    assert "\x1b" not in text


ZEEK = {"ts", "uid", "id.orig_h", "id.resp_h"}


@pytest.mark.parametrize(
    ("path", "flags", "label", "dropped"),
    [
        ("kdd99/kddcup.data_10_percent.gz", "", "42", set()),
        ("nsl-kdd/KDDTrain+.txt.gz", "--ignore 43", "42", {"43"}),
        ("unsw-nb15/UNSW_NB15_testing-set.csv.gz", "", "label", {"id", "attack_cat"}),
        ("uci/breast-cancer-wisconsin.data", "", "11", {"1"}),
        ("uci/transfusion.data", "", "whether he/she donated blood in March 2007", set()),
        ("uci/spambase.data", "", "58", set()),
        ("streams/iot23/34-1.conn.log.labeled", "", "label", {*ZEEK, "detailed-label"}),
        (
            "streams/luflow/2020.07.08.sorted.csv.gz",
            "",
            "label",
            {"ts", "time_start", "time_end", "src_ip", "dest_ip"},
        ),
    ],
)
def test_public_data(dendrix, shared, path, flags, label, dropped):
    report = dendrix.json("inspect", shared / "data" / path, *flags.split())
    assert (report["label"]["column"], report["problem"]) == (label, None)
    assert set(left_out(report)) == dropped
