"""Times the Python package beside LightGBM's, with default parameters and the same threads.

Usage: python bench/python_speed.py [DATA] [--threads N]

With the folder of public data, the rows are KDD99's; without it they are
synthetic. Each figure is the best of several runs in a row.
"""

import argparse
import functools
import timeit
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dendrix import DCAClassifier
from lightgbm import LGBMClassifier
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


def race(title: str, jobs: Sequence[Callable[[], object]], runs: int) -> None:
    best = [min(timeit.repeat(job, number=1, repeat=runs)) for job in jobs]
    print(f"| {title} | {best[0] * 1e3:.3f} | {best[1] * 1e3:.3f} | {best[1] / best[0]:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    real = arguments.data and (Path(arguments.data) / "kdd99").is_dir()
    X, y, unseen = kdd99(arguments.data) if real else synthetic()
    threads = arguments.threads
    models: list[Any] = [DCAClassifier(n_jobs=threads), LGBMClassifier(n_jobs=threads, verbose=-1)]

    print(f"| {'KDD99' if real else 'Synthetic rows'} | Dendrix, ms | LightGBM, ms | Ratio |")
    print("|---|--:|--:|--:|")
    for container, convert in (("NumPy", as_array), ("pandas", pd.DataFrame)):
        fits = [functools.partial(model.fit, convert(X), y) for model in models]
        race(f"{container}: fit, {TRAINING_ROWS:,} rows", fits, 2)
        scored = convert(unseen)
        for count, runs in ((SCORING_ROWS, 7), (1, 300)):
            jobs = [functools.partial(model.predict_proba, scored[:count]) for model in models]
            race(f"{container}: predict_proba, {count:,}", jobs, runs)


if __name__ == "__main__":
    main()
