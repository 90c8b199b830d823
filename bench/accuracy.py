"""Accuracy of the learned method beside its peers; docs/learned.md gives the method.

    python bench/accuracy.py DATA_DIR [small] [intrusion] [normal-only] [--cache FILE] [--ebm]

Prints Markdown tables. Every detector sees the same rows and folds.
"""

import argparse
import io
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split

BUILD = Path(os.environ.get("DENDRIX_BUILD", Path(__file__).resolve().parents[1] / "build"))
FALSE_ALARMS = 0.01

# Name: file under uci/, and the normal label.
SMALL_SETS = {
    "Mammographic": ("mammographic_masses.data", "0"),
    "Pima": ("pima-indians-diabetes.data", "0"),
    "Transfusion": ("transfusion.data", "0"),
    "Wisconsin": ("breast-cancer-wisconsin.data", "2"),
    "Ionosphere": ("ionosphere.data", "g"),
    "Liver": ("bupa.data", "1"),
    "Haberman": ("haberman.data", "1"),
    "Statlog heart": ("heart.dat", "1"),
    "Sonar": ("sonar.all-data", "R"),
    "Spambase": ("spambase.data", "0"),
}
INTRUSION_SETS = {
    "KDD99": ("kdd99/kddcup.data_10_percent.gz", "kdd99/corrected.gz"),
    "NSL-KDD": ("nsl-kdd/KDDTrain+.txt.gz", "nsl-kdd/KDDTest+.txt.gz"),
    "UNSW-NB15 (10% sample)": (
        "unsw-nb15/UNSW_NB15_training-set.sample-10pct.csv.gz",
        "unsw-nb15/UNSW_NB15_testing-set.csv.gz",
    ),
}
ABLATIONS = {
    "Dendrix": [],
    "no interactions": ["--without", "interactions"],
    "no danger": ["--without", "danger"],
    "no optimiser": ["--optimiser", "none"],
}


@dataclass(frozen=True)
class Rows:
    features: pd.DataFrame
    anomalous: np.ndarray

    def take(self, index: np.ndarray) -> "Rows":
        return Rows(self.features.iloc[index], self.anomalous[index])


# Trains on the first rows, and gives the second's scores and verdicts.
Detector = Callable[[Rows, Rows], tuple[np.ndarray, np.ndarray]]


def read_small(path: Path, normal: str) -> Rows:
    header = 0 if path.name == "transfusion.data" else None
    table = pd.read_csv(path, header=header, sep=" " if path.suffix == ".dat" else ",", dtype=str)
    first = int(path.name.startswith("breast"))  # its first column is an identifier
    features = table.iloc[:, first:-1].apply(pd.to_numeric, errors="coerce")
    features.columns = [f"x{i}" for i in range(features.shape[1])]
    return Rows(features, (table.iloc[:, -1].str.strip() != normal).to_numpy())


def read_intrusion(path: Path) -> Rows:
    if "UNSW" in path.name:
        table = pd.read_csv(path, encoding="utf-8-sig")
        return Rows(table.drop(columns=["id", "attack_cat", "label"]), table.label.to_numpy() == 1)
    table = pd.read_csv(path, header=None)
    return Rows(table.iloc[:, :41].add_prefix("x"), ~table[41].str.match("normal").to_numpy(bool))


def words(rows: Rows) -> list[str]:
    return list(rows.features.select_dtypes(exclude="number").columns)


def dendrix(*flags: str) -> Detector:
    program = str(BUILD / "dendrix")

    def detect(train: Rows, test: Rows) -> tuple[np.ndarray, np.ndarray]:
        with tempfile.TemporaryDirectory() as folder:
            model = f"{folder}/model.json"
            labelled = train.features.assign(label=train.anomalous.astype(int))
            command = [program, "train", "-", "--label", "label", "--normal", "0", "-o", model]
            for arguments, table in [
                ([*command, *flags], labelled),
                ([program, "predict", model, "-"], test.features),
            ]:
                text = table.to_csv(index=False)
                done = subprocess.run(
                    arguments, input=text, capture_output=True, text=True, check=True
                )
        verdicts = pd.read_csv(io.StringIO(done.stdout), dtype={"label": str})
        return verdicts.score.to_numpy(), (verdicts.label != "0").to_numpy()

    return detect


def one_hot(rows: Rows) -> Any:
    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return compose.make_column_transformer((encoder, words(rows)), remainder=numbers)


def fit_lightgbm(train: Rows) -> Callable[[Rows], np.ndarray]:
    kinds = {name: pd.CategoricalDtype(train.features[name].unique()) for name in words(train)}

    def coded(rows: Rows) -> pd.DataFrame:
        known = {
            n: rows.features[n].where(rows.features[n].isin(kinds[n].categories)) for n in kinds
        }
        return rows.features.assign(**known).astype(kinds)

    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(coded(train), train.anomalous)
    return lambda rows: np.asarray(model.predict_proba(coded(rows)))[:, 1]


def fit_logistic(train: Rows) -> Callable[[Rows], np.ndarray]:
    model = pipeline.make_pipeline(one_hot(train), linear_model.LogisticRegression(max_iter=300))
    model.fit(train.features, train.anomalous)
    return lambda rows: model.predict_proba(rows.features)[:, 1]


def fit_ebm(train: Rows) -> Callable[[Rows], np.ndarray]:
    from interpret.glassbox import ExplainableBoostingClassifier

    # Its defaults would take hours over all these fits.
    model = ExplainableBoostingClassifier(outer_bags=1, interactions=10, max_rounds=500, n_jobs=1)
    model.fit(train.features, train.anomalous)
    return lambda rows: model.predict_proba(rows.features)[:, 1]


def fit_isolation_forest(train: Rows) -> Callable[[Rows], np.ndarray]:
    model = pipeline.make_pipeline(one_hot(train), ensemble.IsolationForest(random_state=1))
    model.fit(train.features[~train.anomalous])
    return lambda rows: -model.score_samples(rows.features)


def peer(fit: Callable[[Rows], Callable[[Rows], np.ndarray]], at_rate: bool = False) -> Detector:
    """With `at_rate`, a fifth of the training rows is held out to set the threshold."""

    def detect(train: Rows, test: Rows) -> tuple[np.ndarray, np.ndarray]:
        if not at_rate:
            scores = fit(train)(test)
            return scores, scores > 0.5
        kept, held = train_test_split(
            np.arange(len(train.anomalous)), test_size=0.2, random_state=1
        )
        score = fit(train.take(kept))
        normal = score(train.take(held[~train.anomalous[held]]))
        scores = score(test)
        return scores, scores > np.quantile(normal, 1 - FALSE_ALARMS)

    return detect


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.data: Path = arguments.data
        self.cache: Path | None = arguments.cache
        self.peers = {"LightGBM": fit_lightgbm, "Logistic": fit_logistic}
        if arguments.ebm:
            self.peers["EBM"] = fit_ebm
        self.known = (
            json.loads(self.cache.read_text()) if self.cache and self.cache.exists() else {}
        )

    def detectors(self, at_rate: bool = False) -> dict[str, Detector]:
        rate = ["--false-alarms", str(FALSE_ALARMS)] * at_rate
        ours = {name: dendrix(*flags, *rate) for name, flags in ABLATIONS.items()}
        return ours | {name: peer(fit, at_rate) for name, fit in self.peers.items()}

    def measure(
        self, work: str, name: str, detect: Detector, splits: list[tuple[Rows, Rows]]
    ) -> list[float]:
        """Mean accuracy, false-alarm rate and AUC. Only peers are cached."""
        key = f"{work}, {name}"
        if key in self.known:
            return list(self.known[key])
        results = []
        for train, test in splits:
            scores, flagged = detect(train, test)
            accuracy = np.mean(flagged == test.anomalous)
            false_alarms = np.mean(flagged[~test.anomalous])
            results.append([accuracy, false_alarms, roc_auc_score(test.anomalous, scores)])
        means = np.mean(results, axis=0).tolist()
        if self.cache and name not in ABLATIONS:
            self.known[key] = means
            self.cache.write_text(json.dumps(self.known, indent=1))
        return list(means)

    def small(self) -> None:
        detectors = self.detectors()
        print_heading("Accuracy (%), ten-fold, three repeats", detectors)
        table = []
        for work, (file, normal) in SMALL_SETS.items():
            if not (self.data / "uci" / file).exists():
                continue
            rows = read_small(self.data / "uci" / file, normal)
            folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=1)
            splits = [
                (rows.take(train), rows.take(test))
                for train, test in folds.split(rows.features, rows.anomalous)
            ]
            table.append([self.measure(work, *item, splits)[0] for item in detectors.items()])
            print_row(work, [f"{100 * accuracy:.1f}" for accuracy in table[-1]])
        if table:
            print_row("Mean", [f"{100 * accuracy:.1f}" for accuracy in np.mean(table, axis=0)])

    def split(self, work: str) -> list[tuple[Rows, Rows]]:
        train, test = (self.data / file for file in INTRUSION_SETS[work])
        if not (train.exists() and test.exists()):
            return []
        return [(read_intrusion(train), read_intrusion(test))]

    def intrusion(self) -> None:
        print_heading("Test file: accuracy (false alarms), %", self.detectors())
        for work in INTRUSION_SETS:
            splits = self.split(work)
            for at_rate in [False, True] if splits else []:
                title = work + ", 1% false alarms" * at_rate
                results = [self.measure(title, *d, splits) for d in self.detectors(at_rate).items()]
                print_row(title, [f"{100 * r[0]:.1f} ({100 * r[1]:.1f})" for r in results])

    def normal_only(self) -> None:
        detectors = {
            "Dendrix": dendrix("--all-normal"),
            "Isolation forest": peer(fit_isolation_forest),
        }
        print_heading("Trained on normal rows alone: AUC on the test file", detectors)
        for work in INTRUSION_SETS:
            if splits := self.split(work):
                results = [self.measure(work, *item, splits) for item in detectors.items()]
                print_row(work, [f"{result[2]:.3f}" for result in results])


def print_row(first: str, cells: list[str]) -> None:
    print("|", " | ".join([first, *cells]), "|", flush=True)


def print_heading(title: str, detectors: dict[str, Detector]) -> None:
    print()
    print_row(title, list(detectors))
    print("|---" * (len(detectors) + 1) + "|")


def main() -> None:
    tables = {"small": Bench.small, "intrusion": Bench.intrusion, "normal-only": Bench.normal_only}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--cache", type=Path, help="keeps the peers' results between runs")
    parser.add_argument("--ebm", action="store_true", help="add InterpretML's EBM, which is slow")
    arguments = parser.parse_args()
    if not arguments.data:
        print("Skipped: needs the folder of public data.")
        return
    bench = Bench(arguments)
    for name in arguments.tables:
        tables[name](bench)


if __name__ == "__main__":
    main()
