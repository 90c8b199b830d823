"""Training on ordered rows, and scoring them."""

import csv
import gzip
import io
import itertools
import json
import math
import random

import pytest

LABELLED = ["--label", "fault", "--normal", "0", "--time", "time"]
ALL_NORMAL = [*LABELLED, "--all-normal"]


def plant(path, rows, seed, faults=True, drift=0.0):
    """Two sensors follow one cycle. In a fault they part, though each stays within its range."""
    rng = random.Random(seed)
    lines = ["time,flow,pressure,heat,fault"]
    for row in range(rows):
        fault = faults and row % 600 >= 540
        cycle = math.sin(row / 15)
        flow = 10 + 3 * cycle + rng.gauss(0, 0.2)
        pressure = 5 + (0 if fault else 2 * cycle) + rng.gauss(0, 0.2)
        heat = 20 + drift * row + math.sin(row / 40) + rng.gauss(0, 0.3)
        lines.append(f"{1_700_000_000 + row},{flow:.3f},{pressure:.3f},{heat:.3f},{int(fault)}")
    path.write_text("\n".join(lines) + "\n")
    return lines


def scores(result):
    return [row["score"] for row in csv.DictReader(io.StringIO(result.stdout))]


@pytest.mark.parametrize("flags", [LABELLED, ALL_NORMAL])
def test_a_broken_relation_is_found(dendrix, tmp_path, flags):
    plant(tmp_path / "train.csv", 4800, 1)
    plant(tmp_path / "test.csv", 4800, 2)
    dendrix("train", "train.csv", "-o", "m.json", *flags)
    assert dendrix.json("evaluate", "m.json", "test.csv")["f_measure"] > 0.85


def test_a_run_of_records_that_are_each_common_enough_is_found(dendrix, tmp_path):
    for name, seed in (("train.csv", 1), ("test.csv", 2)):
        rng = random.Random(seed)
        lines = ["host,service,size,attack"]
        for row in range(20000):
            host = row % 20
            attack = seed == 2 and host == 3 and 8000 <= row < 12000
            service = "ftp" if attack or rng.random() < 0.05 else rng.choice(["dns", "web"])
            lines.append(f"h{host},{service},{rng.gauss(500, 50):.0f},{int(attack)}")
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    flags = ["--label", "attack", "--normal", 0, "--ordered", "--antigen", "host", "--all-normal"]
    dendrix("train", "train.csv", "-o", "m.json", *flags)
    result = dendrix.json("evaluate", "m.json", "test.csv")
    assert result["recall"] > 0.9
    assert result["specificity"] > 0.97


def test_a_contaminated_training_file_keeps_to_the_false_alarm_rate(dendrix, tmp_path, shared):
    with gzip.open(shared / "data/streams/luflow/2020.07.08.sorted.csv.gz", "rt") as day:
        (tmp_path / "train.csv").write_text("".join(itertools.islice(day, 56378)))
    flags = ["--all-normal", "--time", "ts", "--ignore", "label,time_start,time_end"]
    dendrix("train", "train.csv", "-o", "m.json", *flags)
    flagged = [float(score) > 0.5 for score in scores(dendrix("predict", "m.json", "train.csv"))]
    assert 0 < sum(flagged) <= 0.01 * len(flagged)


def test_cells_pool_a_weak_signal_over_many_episodes(dendrix, tmp_path):
    """A category has no history signals, so only the cells can use the order."""
    for name, seed in (("train.csv", 1), ("test.csv", 2)):
        rng = random.Random(seed)
        faults = [row % 100 >= 70 for row in range(15000)]
        lines = [f"{'ab'[fault ^ (rng.random() < 0.2)]},{int(fault)}" for fault in faults]
        (tmp_path / name).write_text("\n".join(["state,fault", *lines]) + "\n")
    dendrix("train", "train.csv", "-o", "m.json", "--label", "fault", "--normal", 0, "--ordered")
    assert dendrix.json("evaluate", "m.json", "test.csv")["accuracy"] > 0.94  # alone, 0.8


@pytest.mark.parametrize(("drift", "most"), [(0.0, 0.03), (0.001, 0.06)])
def test_a_drifting_sensor_does_not_flood_the_stream(dendrix, tmp_path, drift, most):
    plant(tmp_path / "train.csv", 6000, 1, faults=False, drift=drift)
    lines = plant(tmp_path / "test.csv", 30000, 2, faults=False, drift=drift)
    (tmp_path / "test.csv").write_text("\n".join(lines[:1] + lines[6001:]) + "\n")
    dendrix("train", "train.csv", "-o", "m.json", *ALL_NORMAL)
    result = dendrix.json("evaluate", "m.json", "test.csv")
    assert result["fp"] / result["rows"] < most


@pytest.mark.parametrize("flags", [LABELLED, ALL_NORMAL, [*LABELLED, "--method", "paper"]])
def test_a_score_reads_no_label_and_nothing_past_the_delay(dendrix, tmp_path, flags):
    lines = plant(tmp_path / "all.csv", 3000, 1)
    dendrix("train", "all.csv", "-o", "m.json", "--max-delay", 10, *flags)
    whole = scores(dendrix("predict", "m.json", "all.csv"))
    for rows in (545, 1205, 1790):
        start = [line.rsplit(",", 1)[0] for line in lines[: rows + 1]]
        (tmp_path / "start.csv").write_text("\n".join(start) + "\n")
        assert scores(dendrix("predict", "m.json", "start.csv"))[:-10] == whole[: rows - 10]


@pytest.mark.parametrize("flags", [LABELLED, ALL_NORMAL])
def test_the_model_is_the_same_on_any_threads_and_instructions(dendrix, tmp_path, flags):
    plant(tmp_path / "train.csv", 3000, 1)
    dendrix("train", "train.csv", "-o", "a.json", "--threads", 3, *flags)
    scalar = {"DENDRIX_ISA": "scalar"}
    dendrix("train", "train.csv", "-o", "b.json", "--threads", 1, *flags, env=scalar)
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


@pytest.mark.parametrize("rows", [2, 3, 7, 40])
def test_a_few_rows_are_enough_to_train(dendrix, tmp_path, rows):
    lines = plant(tmp_path / "train.csv", 600, 1)
    part = lines[541 - (rows + 1) // 2 :][:rows]
    (tmp_path / "train.csv").write_text("\n".join(lines[:1] + part) + "\n")
    for flags in [LABELLED, ALL_NORMAL][: rows - 1]:
        dendrix("train", "train.csv", "-o", "m.json", "--keep", "flow,pressure,heat", *flags)
        found = scores(dendrix("predict", "m.json", "train.csv"))
        assert [0 <= float(score) <= 1 for score in found] == [True] * rows


def test_the_delay_is_stored_in_the_model(dendrix, tmp_path):
    plant(tmp_path / "train.csv", 1200, 1)
    dendrix("train", "train.csv", "-o", "m.json", "--max-delay", "2.5m,100", *LABELLED)
    stream = json.loads((tmp_path / "m.json").read_text())["stream"]
    assert stream["max_delay"] == {"records": 100, "seconds": 150}


@pytest.mark.parametrize("delay", ["soon", "-1", "1.5", "2000000", "5x", "s", "nan"])
def test_a_bad_delay_is_refused(dendrix, tmp_path, delay):
    plant(tmp_path / "train.csv", 600, 1)
    flags = [f"--max-delay={delay}", *LABELLED]
    assert "--max-delay" in dendrix("train", "train.csv", "-o", "m.json", *flags, status=2).stderr


def test_an_order_that_tells_nothing_costs_nothing(dendrix, shared):
    train, test = (next((shared / "data/nsl-kdd").glob(f"*{part}*")) for part in ("Train", "Test"))
    accuracies = []
    for order in ([], ["--ordered"]):
        flags = ["--label", 42, "--normal", "normal", "--ignore", 43, *order]
        dendrix("train", train, "-o", "m.json", *flags)
        accuracies.append(dendrix.json("evaluate", "m.json", test)["accuracy"])
    assert abs(accuracies[0] - accuracies[1]) < 0.005
