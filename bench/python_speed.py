"""Times the Python package beside LightGBM's, with default parameters and the same threads.

Usage: python bench/python_speed.py [DATA]

With the folder of public data, the rows are KDD99's; without it they are
synthetic.
"""

import argparse
import functools
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dendrix import DCAClassifier
from lightgbm import LGBMClassifier
from measure import THREADS, duration, fastest, print_heading, print_row, ratio
from sklearn.datasets import make_classification

TRAINING_ROWS = 100_000
SCORING_ROWS = 300_000

Split = tuple[pd.DataFrame, Any, pd.DataFrame]  # training rows, their labels, and rows to score


def kdd99(data: str) -> Split:
    def read(name: str, rows: int) -> tuple[pd.DataFrame, pd.Series]:
        frame = pd.read_csv(Path(data) / "kdd99" / name, header=None)
        frame = frame.sample(rows, random_state=0, ignore_index=True)
        return frame.iloc[:, :-1].add_prefix("f"), frame.iloc[:, -1] != "normal."

    X, y = read("kddcup.data_10_percent.gz", TRAINING_ROWS)
    unseen, _ = read("corrected.gz", SCORING_ROWS)
    both = pd.concat([X, unseen]).astype(dict.fromkeys(["f1", "f2", "f3"], "category"))
    return both[:TRAINING_ROWS], y, both[TRAINING_ROWS:]


def synthetic() -> Split:
    X, y = make_classification(TRAINING_ROWS + SCORING_ROWS, 40, n_informative=20, random_state=0)
    frame = pd.DataFrame(X).add_prefix("f")
    return frame[:TRAINING_ROWS], y[:TRAINING_ROWS], frame[TRAINING_ROWS:]


def as_array(frame: pd.DataFrame) -> Any:
    codes = {name: frame[name].cat.codes for name in frame.select_dtypes("category")}
    return np.ascontiguousarray(frame.assign(**codes), dtype=np.float64)


def race(title: str, jobs: Sequence[Callable[[], object]]) -> None:
    ours, theirs = map(fastest, jobs)
    print_row([title, duration(ours), duration(theirs), ratio(theirs / ours)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    real = arguments.data and (Path(arguments.data) / "kdd99").is_dir()
    X, y, unseen = kdd99(arguments.data) if real else synthetic()
    models: list[Any] = [DCAClassifier(n_jobs=THREADS), LGBMClassifier(n_jobs=THREADS, verbose=-1)]

    print_heading("KDD99" if real else "Synthetic rows", "Dendrix", "LightGBM", "Ratio")
    for container, convert in (("NumPy", as_array), ("pandas", pd.DataFrame)):
        fits = [functools.partial(model.fit, convert(X), y) for model in models]
        race(f"{container}: fit, {TRAINING_ROWS:,} rows", fits)
        scored = convert(unseen)
        for count in (SCORING_ROWS, 1):
            jobs = [functools.partial(model.predict_proba, scored[:count]) for model in models]
            race(f"{container}: predict_proba, {count:,}", jobs)


if __name__ == "__main__":
    main()
