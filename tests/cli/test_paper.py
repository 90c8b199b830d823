"""The paper's method through the command, against answers worked out here."""

import csv
import io
import json
import math
import random
import statistics
from collections import Counter

import pytest
from datasets import INTRUSION_SETS, SMALL_SETS, write_flows, write_table

PAPER = ["--method", "paper"]


def train(dendrix, path, *flags):
    return json.loads(dendrix("train", path, *PAPER, "-o", "-", *flags).stdout)


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def mdl_bins(rows):
    """Fayyad and Irani's recursive cuts over sorted (value, label) rows, as lists of labels."""
    labels = [label for _, label in rows]
    cuts = [i for i in range(1, len(rows)) if rows[i - 1][0] < rows[i][0]]
    if not cuts:
        return [labels]
    size = len(rows)
    cut = min(cuts, key=lambda i: i * entropy(labels[:i]) + (size - i) * entropy(labels[i:]))
    left, right = labels[:cut], labels[cut:]
    gain = entropy(labels) - (cut * entropy(left) + (size - cut) * entropy(right)) / size
    whole, first, second = (len(set(part)) * entropy(part) for part in (labels, left, right))
    delta = math.log2(3 ** len(set(labels)) - 2) - (whole - first - second)
    if gain <= 0 or gain <= (math.log2(len(cuts)) + delta) / size:
        return [labels]
    return mdl_bins(rows[:cut]) + mdl_bins(rows[cut:])


def gain_over(bins):
    labels = [label for part in bins for label in part]
    return entropy(labels) - sum(len(part) * entropy(part) for part in bins) / len(labels)


def test_information_gain_follows_fayyad_and_irani(dendrix, tmp_path):
    draw = random.Random(3)
    rows = []
    for _ in range(300):
        label = int(draw.random() < 0.4)
        numbers = [round(draw.gauss(label * shift, 1), 1) for shift in (0, 0.4, 1, 3)]
        banded = draw.choice([1, 3, 5] if label else [0, 2, 3, 4]) + draw.randrange(9) / 10
        rows.append([*numbers, banded, draw.choice("abc" if label else "abbd"), label])
    path = write_table(tmp_path / "t.csv", [*"pqrstu", "label"], rows)
    expected = [gain_over(mdl_bins(sorted((row[j], row[-1]) for row in rows))) for j in range(5)]
    expected.append(gain_over([[row[-1] for row in rows if row[5] == word] for word in "abcd"]))
    assert len(mdl_bins(sorted((row[4], row[-1]) for row in rows))) > 3
    assert train(dendrix, path, "--features", "all")["parameters"]["gains"] == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize(
    ("informative", "flags", "kept"),
    [
        (range(2, 9), [], range(2, 9)),  # those with at least the mean gain
        ([7, 9], [], [0, 1, 2, 7, 9]),  # never fewer than five; ties go by position
        ([7, 9], ["--features", "3"], [0, 7, 9]),
        ([7, 9], ["--features", "all"], range(10)),
    ],
)
def test_feature_selection(dendrix, tmp_path, informative, flags, kept):
    rows = [
        [(i % 2 + i % 3 / 4 if j in informative else i // 2 % 5) for j in range(10)] + [i % 2]
        for i in range(120)
    ]
    path = write_table(tmp_path / "t.csv", [*(f"c{j}" for j in range(10)), "label"], rows)
    inputs = train(dendrix, path, *flags)["parameters"]["inputs"]
    assert [scale["name"] for scale in inputs] == [f"c{j}" for j in kept]


def test_scores_follow_the_equations(dendrix, tmp_path):
    """With one cell the sampling is known, so the whole method can be worked through here."""
    training = write_flows(tmp_path / "train.csv")
    flags = ["--cells", 1, "--cells-per-row", 1, "--pool-in-order", "--features", "all"]
    model = train(dendrix, training, *flags, "--migration-mean", 0.6, "--migration-deviation", 0)
    (tmp_path / "m.json").write_text(json.dumps(model))
    test = write_flows(tmp_path / "test.csv", 300, seed=2)
    with test.open("a") as file:
        file.write("1e9,-1e9,unseen,inf,,-inf,normal\n" * 3)
    seen = list(csv.DictReader(training.open()))
    ranks = {word: i for i, (word, _) in enumerate(Counter(r["proto"] for r in seen).most_common())}

    def scaled(name, text):
        number = (lambda word: ranks.get(word, 9)) if name == "proto" else float
        known = [number(row[name]) for row in seen if row[name]]
        value = number(text) if text else statistics.median(known)
        return min(1, max(0, (value - min(known)) / (max(known) - min(known))))

    expected, waiting, sums = [], 0, Counter()
    for row in csv.DictReader(test.open()):
        x = [scaled(name, text) for name, text in row.items() if name != "label"]
        for context, w in model["parameters"]["pool"]["weights"].items():
            sums[context] += sum(a * b for a, b in zip(x, w, strict=True)) / sum(w)
        waiting += 1
        if sums["csm"] > 0.6:
            expected += [float(sums["mdc"] > sums["smdc"])] * waiting
            waiting, sums = 0, Counter()
    expected += [float(sums["mdc"] > sums["smdc"])] * waiting
    verdicts = csv.DictReader(io.StringIO(dendrix("predict", "m.json", test).stdout))
    assert [float(row["score"]) for row in verdicts] == expected
    assert set(expected) == {0, 1}
    assert model["threshold"] == sum(row["label"] != "normal" for row in seen) / len(seen)


@pytest.mark.parametrize("optimiser", ["ga", "ga-steady", "pso"])
def test_the_model_is_the_best_candidate_evaluated(dendrix, tmp_path, optimiser):
    path = write_flows(tmp_path / "t.csv")
    dendrix("train", path, *PAPER, "--optimiser", optimiser, "-o", "m.json")
    search = json.loads((tmp_path / "m.json").read_text())["training"]["search"]
    assert search["iterations"] == 100
    assert search["evaluations"] == {"ga": 1901, "ga-steady": 218, "pso": 2000}[optimiser]
    assert search["history"]["fitness"] == sorted(search["history"]["fitness"])
    assert dendrix.json("evaluate", "m.json", path)["accuracy"] == search["fitness"]


def test_columns_that_were_not_selected_may_be_absent(dendrix, tmp_path):
    path = write_flows(tmp_path / "t.csv")
    dendrix("train", path, *PAPER, "--features", 2, "-o", "m.json")
    names = [
        s["name"] for s in json.loads((tmp_path / "m.json").read_text())["parameters"]["inputs"]
    ]
    rows = [[row[name] for name in reversed(names)] for row in csv.DictReader(path.open())]
    narrow = write_table(tmp_path / "narrow.csv", names[::-1], rows)
    assert dendrix("predict", "m.json", narrow).stdout == dendrix("predict", "m.json", path).stdout


@pytest.mark.parametrize("name", ["sonar.all-data", "spambase.data"])
def test_a_file_sorted_by_class_scores_no_better_than_a_shuffled_one(
    dendrix, shared, tmp_path, name
):
    path = shared / "data" / "uci" / name
    lines = path.read_text().splitlines()
    random.Random(1).shuffle(lines)
    (tmp_path / "shuffled.csv").write_text("\n".join(lines))
    flags = [
        *PAPER,
        *SMALL_SETS[name],
        "--iterations",
        20,
        "--repeats",
        8 if len(lines) < 999 else 2,
    ]
    shuffled = dendrix.json("cv", "shuffled.csv", *flags)["accuracy"]
    assert dendrix.json("cv", path, *flags)["accuracy"] < shuffled + 0.04
    if len(lines) > 999:  # the same check sees the leak, where folds are long enough to pool
        assert dendrix.json("cv", path, *flags, "--pool-in-order")["accuracy"] > shuffled + 0.04


@pytest.mark.parametrize("optimiser", ["ga", "pso"])
@pytest.mark.parametrize("name", SMALL_SETS)
def test_small_sets_run_as_they_are(dendrix, shared, name, optimiser):
    path = shared / "data" / "uci" / name
    flags = [*PAPER, *SMALL_SETS[name], "--optimiser", optimiser, "--iterations", 3]
    rows = len(path.read_text().split("\n")) - path.read_text().endswith("\n")
    assert dendrix.json("cv", path, *flags)["rows"] == rows - (name == "transfusion.data")


@pytest.mark.parametrize("name", INTRUSION_SETS)
def test_intrusion_sets_run_as_they_are(dendrix, shared, name):
    training, test, rows = INTRUSION_SETS[name]
    dendrix("train", shared / "data" / name / training, *PAPER, "--iterations", 2, "-o", "m.json")
    assert dendrix.json("evaluate", "m.json", shared / "data" / name / test)["rows"] == rows
