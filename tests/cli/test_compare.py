"""dendrix compare: fairness, statistics, study files, failures and the journal."""

import csv
import itertools
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

ROOT = Path(__file__).resolve().parents[2]
QUICK = ("--evaluations", 60, "--folds", 4)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "dendrix"


def write_data(path, seed=0, rows=160, shift=1.5, labels=("normal", "attack")):
    random = np.random.default_rng(seed)
    anomalous = random.random(rows) < 0.4
    values = random.normal(size=(rows, 5)) + shift * np.outer(anomalous, [1, -1, 0.5, 0, 0])
    lines = [
        ",".join(f"{value:.3f}" for value in row) + f",{labels[int(kind)]}\n"
        for row, kind in zip(values, anomalous, strict=True)
    ]
    path.write_text("a,b,c,d,e,label\n" + "".join(lines))
    return path


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "data.csv")


def write_study(folder, **members):
    path = folder / "study.json"
    path.write_text(json.dumps(members))
    return path


def untimed(document):
    if isinstance(document, dict):
        return {key: untimed(value) for key, value in document.items() if key != "seconds"}
    return [untimed(item) for item in document] if isinstance(document, list) else document


def column(document, contender, key):
    return np.array([run[key] for run in document["runs"] if run["contender"] == contender])


def holm(p):
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def test_the_defaults_are_ga_and_pso_on_the_papers_method(dendrix, data):
    runs = dendrix.json("compare", data)["runs"]
    assert [run["contender"] for run in runs] == ["ga"] * 10 + ["pso"] * 10
    assert {(run["method"], run["protocol"], run["evaluations"]) for run in runs} == {
        ("paper", "held-out", 2000)
    }


@pytest.mark.parametrize(
    ("budget", "evaluations"), [(("--evaluations", 77), 77), (("--iterations", 3), 60)]
)
def test_contenders_share_folds_seeds_and_an_exact_budget(dendrix, data, budget, evaluations):
    result = dendrix.json("compare", data, "--optimisers", "all", "--folds", 3, *budget)
    names = [entry["contender"] for entry in result["data_sets"][0]["results"]]
    assert len(names) == 9
    assert len(set(column(result, "ga", "seed"))) == 3
    for name in names:
        assert set(column(result, name, "evaluations")) == {evaluations}
        for key in ("seed", "rows", "baseline"):
            assert list(column(result, name, key)) == list(column(result, "ga", key))


@pytest.mark.parametrize("order", [(), ("--ordered",)])
def test_runs_add_up_to_cross_validation(dendrix, data, order):
    flags = (data, "--method", "paper", "--optimiser", "pso", "--repeats", 2, *QUICK, *order)
    validated = dendrix.json("cv", *flags)
    compared = dendrix.json("compare", *flags)
    for key in ("tp", "fp", "tn", "fn"):
        assert column(compared, "pso", key).sum() == validated[key]


def test_a_run_can_be_repeated_with_train_and_evaluate(dendrix, data, tmp_path):
    test = write_data(tmp_path / "test.csv", seed=9, rows=90)
    result = dendrix.json("compare", data, "--test", test, "--evaluations", 200)
    assert len(result["runs"]) == 20
    run = result["runs"][3]
    flags = ("--method", "paper", "--evaluations", 200, "--seed", run["seed"])
    dendrix("train", data, "-o", "model.json", *flags)
    evaluated = dendrix.json("evaluate", "model.json", test)
    assert [run[key] for key in ("tp", "fp", "auc")] == [
        evaluated[key] for key in ("tp", "fp", "auc")
    ]
    entry = result["data_sets"][0]["results"][0]
    assert entry["convergence"]["held_out"][-1] == pytest.approx(entry["accuracy"]["mean"])
    assert entry["convergence"]["training"] == sorted(entry["convergence"]["training"])


def test_a_test_file_with_other_labels_is_refused(dendrix, data, tmp_path):
    test = write_data(tmp_path / "test.csv", labels=("fine", "bad"))
    assert "spell the labels" in dendrix("compare", data, "--test", test, *QUICK, status=1).stderr


def test_threads_change_nothing(dendrix, data):
    flags = ("compare", data, "--methods", "paper,learned", "--repeats", 2, *QUICK)
    one, three = (untimed(dendrix.json(*flags, "--threads", count)) for count in (1, 3))
    assert one == three


def test_one_data_set_gets_the_corrected_t_test(dendrix, data):
    result = dendrix.json("compare", data, "--optimisers", "ga,de,random", "--repeats", 3, *QUICK)
    pairs = result["tests"][0]["pairs"]
    assert len(pairs) == 3
    for pair in pairs:
        first, second = (column(result, pair[side], "accuracy") for side in ("first", "second"))
        t = np.mean(first - second) / np.sqrt(np.var(first - second, ddof=1) * (1 / 12 + 1 / 3))
        assert pair["statistic"] == pytest.approx(t)
        assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(t), 11))
    assert [pair["holm_p"] for pair in pairs] == pytest.approx(holm([pair["p"] for pair in pairs]))
    spread = result["data_sets"][0]["results"][0]["f_measure"]
    assert spread["sd"] == pytest.approx(column(result, "ga", "f_measure").std(ddof=1))


def test_several_data_sets_get_rank_tests(dendrix, tmp_path):
    sets = [{"file": write_data(tmp_path / f"{seed}.csv", seed).name} for seed in range(8)]
    experiments = [{"optimisers": ["ga", "random"]}, {"method": "learned", "optimiser": "ga"}]
    study = write_study(tmp_path, data_sets=sets, experiments=experiments)
    result = dendrix.json("compare", study, *QUICK)
    scores = np.array([[r["accuracy"]["value"] for r in s["results"]] for s in result["data_sets"]])
    (tests,) = result["tests"]
    assert list(tests["mean_ranks"]) == ["ga", "random", "learned"]
    assert list(tests["mean_ranks"].values()) == list(stats.rankdata(-scores, axis=1).mean(0))
    assert tests["friedman"]["p"] == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    p = [stats.wilcoxon(a, b).pvalue for a, b in itertools.combinations(scores.T, 2)]
    assert [pair["p"] for pair in tests["pairs"]] == pytest.approx(p)
    assert [pair["holm_p"] for pair in tests["pairs"]] == pytest.approx(holm(p))
    assert tests["winner"] == "learned"


def test_a_lead_on_too_few_data_sets_names_no_winner(dendrix, tmp_path):
    files = [write_data(tmp_path / f"{seed}.csv", seed) for seed in range(3)]
    flags = ("--methods", "paper,learned", "--optimisers", "ga", *QUICK)
    (tests,) = dendrix.json("compare", *files, *flags)["tests"]
    assert tests["mean_ranks"]["learned"] == 1
    assert tests["winner"] is None
    assert "at least 6 data sets" in tests["verdict"]


def test_learned_says_how_often_its_search_was_kept(dendrix, data):
    assert "Search kept" in dendrix("compare", data, "--method", "learned", *QUICK).stdout
    assert "Search kept" not in dendrix("compare", data, *QUICK).stdout


def test_a_method_with_no_parameters_runs_once(dendrix, data):
    result = dendrix.json("compare", data, "--methods", "classic,deterministic", *QUICK)
    names = [entry["contender"] for entry in result["data_sets"][0]["results"]]
    assert names == ["classic/ga", "classic/pso", "deterministic"]


def test_sorting_by_class_makes_noise_look_learnable_and_every_output_warns(dendrix, tmp_path):
    noise = write_data(tmp_path / "noise.csv", rows=600, shift=0.15)
    held_out = dendrix.json("compare", noise)["data_sets"][0]["results"][0]
    assert held_out["accuracy"]["value"] < 0.65
    files = ("--csv", "out.csv", "--latex", "out.tex", "--report", "out.html")
    result = dendrix.json("compare", noise, "--protocol", "sorted", *files)
    best = result["data_sets"][0]["results"][0]["accuracy"]["value"]
    assert best == column(result, "ga", "accuracy").max() > 0.85
    outputs = [(tmp_path / name).read_text() for name in files[1::2]]
    outputs += [json.dumps(result), dendrix("compare", noise, "--protocol", "sorted").stdout]
    assert all("training rows" in output for output in outputs)


def test_csv_has_a_line_for_each_run(dendrix, data, tmp_path):
    dendrix("compare", data, "--csv", "runs.csv", "--folds", 2)
    result = dendrix.json("compare", data, "--csv", "runs.csv", *QUICK)
    lines = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert len(lines) == 8
    assert [float(line["mcc"] or "nan") for line in lines] == pytest.approx(
        [np.nan if run["mcc"] is None else run["mcc"] for run in result["runs"]], nan_ok=True
    )


@pytest.mark.parametrize("content", [None, b"", b"\x00\x01\x02" * 99, b"a,label\n1,normal\n"])
def test_an_unusable_data_set_loses_no_other(dendrix, data, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.csv").write_bytes(content)
    bad, good = dendrix.json("compare", "bad.csv", data, *QUICK, status=1)["data_sets"]
    assert bad["status"] == "unusable"
    assert untimed(good) == untimed(dendrix.json("compare", data, *QUICK)["data_sets"][0])
    shown = dendrix("compare", "bad.csv", data, *QUICK, status=1).stdout
    assert "bad.csv cannot be used" in shown
    assert "on 1 of 2 data sets" in shown


def test_a_study_lists_missing_sets_and_published_figures(dendrix, data, tmp_path):
    published = {"theirs": {"accuracy": 97.5}}
    sets = [
        {"name": "gone", "file": "gone.csv", "published": published},
        {"name": "full", "file": "full.csv", "fallback": {"name": "part", "file": "in/data.csv"}},
    ]
    (tmp_path / "studies").mkdir()
    study = write_study(tmp_path / "studies", data_sets=sets)
    gone, part = dendrix.json("compare", study, "--data", tmp_path, *QUICK)["data_sets"]
    assert (gone["status"], gone["results"][0]["accuracy"]["value"]) == ("missing", 0.975)
    assert (part["name"], part["status"]) == ("part", "ok")
    assert "--data" in dendrix("compare", study, status=1).stderr


def test_flags_win_over_the_study_and_a_data_set_over_flags(dendrix, data, tmp_path):
    sets = [{"file": data.name}, {"file": data.name, "folds": 2}]
    study = write_study(tmp_path, data_sets=sets, folds=5, evaluations=40, optimisers=["de", "sa"])
    runs = dendrix.json("compare", study, "--folds", 3, "--optimiser", "abc")["runs"]
    assert [run["data_set"] for run in runs] == ["data.csv"] * 3 + ["data.csv (2)"] * 2
    assert {(run["contender"], run["evaluations"]) for run in runs} == {("abc", 40)}


def test_named_experiments_compare_settings(dendrix, data, tmp_path):
    experiments = [{"name": "few", "population": 4}, {"name": "many", "population": 30}]
    study = write_study(tmp_path, data_sets=[{"file": data.name}], experiments=experiments)
    result = dendrix.json("compare", study, "--optimisers", "ga", *QUICK)
    starts = {
        entry["contender"]: entry["convergence"]["evaluations"][0]
        for entry in result["data_sets"][0]["results"]
    }
    assert starts == {"ga (few)": 4, "ga (many)": 30}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"data_sets": [\n{"file": "data.csv"},\n]}', "line 3"),
        ('{"datasets": [{"file": "data.csv"}]}', '"data_sets"'),
        ('{"data_sets": ["data.csv"]}', 'needs a "file"'),
        ('{"data_sets": [{"file": "data.csv", "lable": 1}]}', "lable"),
        ('{"data_sets": [{"file": "data.csv", "protocol": "sorted"}]}', "cannot be set here"),
        ('{"data_sets": [{"file": "data.csv", "optimizer": "de"}]}', "top of the study"),
        ('{"data_sets": [{"file": "data.csv", "published": {"ga": 97}}]}', "percentages"),
        ('{"data_sets": [{"file": "data.csv"}], "repeats": 0}', "repeats"),
        ('{"data_sets": [{"file": "data.csv"}], "journal": "x"}', "cannot be set here"),
        ('{"data_sets": [{"file": "data.csv"}], "experiments": [{"seed": 2}]}', "seed"),
        ('{"data_sets": [{"file": "data.csv"}], "experiments": [{}, {"cells": 50}]}', '"name"'),
    ],
)
def test_a_faulty_study_is_refused_with_its_cause(dendrix, data, tmp_path, text, words):
    (tmp_path / "study.json").write_text(text)
    assert words in dendrix("compare", "study.json", status=1).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--optimisers", "ga,nelder"), "not 'nelder'"),
        (("--pool-in-order",), "labels away"),
        (("--report", "data.csv"), "also an input"),
        (("--test", "other.csv", "--latex", "other.csv"), "also an input"),
        (("--report", "out", "--latex", "out"), "both name out"),
        (("--csv", "-"), "name of a file"),
        (("--journal", "data.csv"), "not a journal"),
        (("--csv", "other.csv"), "holds other data"),
    ],
)
def test_bad_usage_is_refused_and_harms_no_file(dendrix, data, tmp_path, flags, words):
    before = write_data(tmp_path / "other.csv").read_bytes()
    assert words in dendrix("compare", data, *flags, status=2).stderr
    assert data.read_bytes() == (tmp_path / "other.csv").read_bytes() == before


@pytest.mark.large
def test_a_killed_study_resumes_by_itself(dendrix, data, cache):
    flags = ["compare", str(data), "--repeats", "4", "--evaluations", "10000", "--threads", "1"]
    with subprocess.Popen([dendrix.path, *flags], stdout=subprocess.DEVNULL) as process:
        while sum(path.read_text().count("\n") for path in cache.glob("*")) < 3:
            assert process.poll() is None
            time.sleep(0.001)
        process.kill()
    (journal,) = cache.iterdir()
    saved = [json.loads(line) for line in journal.read_text().splitlines()[1:-1]]
    resumed = dendrix(*flags[:-2], "--json")
    assert "resuming" in resumed.stderr
    assert os.listdir(cache) == []
    # A run that was repeated would have another time.
    times = {run["seconds"] for run in json.loads(resumed.stdout)["runs"]}
    assert all(times.intersection(*line.values()) for line in saved)
    assert untimed(json.loads(resumed.stdout)) == untimed(dendrix.json(*flags))


def test_a_journal_answers_only_for_unchanged_runs(dendrix, data, tmp_path):
    def notes(*more):
        return dendrix("compare", data, "--journal", "runs", *QUICK, *more).stderr

    notes()
    os.truncate(tmp_path / "runs", (tmp_path / "runs").stat().st_size - 7)
    assert "7 of 8 runs" in notes()
    assert "8 of 24 runs" in notes("--optimisers", "ga,pso,de", "--repeats", 2)
    for change in (("--seed", 2), ("--folds", 3), ("--ignore", "e"), ("--protocol", "class-order")):
        assert "resuming" not in notes(*change)
    write_data(data, shift=1.4)
    assert "resuming" not in notes()


def test_the_papers_small_sets_reproduce_when_sorted(dendrix, shared, tmp_path):
    (tmp_path / "uci").symlink_to(shared / "data/uci")
    result = dendrix.json(
        "compare", ROOT / "studies/paper.json", "--data", tmp_path, "--protocol", "sorted",
        "--methods", "paper", "--optimisers", "ga,pso",
    )  # fmt: skip
    assert [s["status"] for s in result["data_sets"]] == ["ok"] * 10 + ["missing"] * 2
    for name in ("ga", "pso"):
        figures = [
            entry["accuracy"]["value"]
            for data_set in result["data_sets"]
            for entry in data_set["results"]
            if (entry["protocol"], entry["contender"]) == ("sorted", name)
        ]
        assert np.mean(figures) >= 0.95
