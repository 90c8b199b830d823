"""Every feature through the command, C and Python, on 300 and on 100,000 rows by 50 columns.

    python bench/interfaces.py

The command's time includes starting, reading the file and printing. C and Python start from a table
in memory.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import dendrix
import polars as pl
import workloads
from measure import (
    BUILD,
    DENDRIX,
    THREADS,
    cost_of,
    duration,
    fastest,
    output_of,
    print_heading,
    print_row,
)

FOLDER = BUILD / "workloads"
OPTIMISERS = ["ga", "ga-steady", "pso", "sa", "abc", "aco", "de", "cmaes", "random"]
WORK: list[tuple[str, dict[str, str]]] = [
    ("load", {}),
    *(("train", {"method": name}) for name in ["learned", "classic", "deterministic"]),
    *(("train", {"method": "paper", "optimiser": name}) for name in OPTIMISERS),
    *((feature, {}) for feature in ["cv", "predict", "evaluate", "explain", "watch"]),
    ("compare", {"repeats": "1"}),
]


def through_command(feature: str, settings: dict[str, str], path: Path, model: Path) -> float:
    arguments = {
        "load": ["inspect", path],
        "train": ["train", path, "-o", FOLDER / "scratch.json"],
        "cv": ["cv", path],
        "compare": ["compare", path],
    }.get(feature, [feature, model, path])
    flags = [f"--{name}={value}" for name, value in settings.items()]
    return cost_of(DENDRIX, *arguments, *flags, "-q", "--threads", THREADS, budget=0.5).seconds


def through_c(feature: str, settings: dict[str, str], path: Path, model: Path) -> float:
    flags = [f"{name}={value}" for name, value in {**settings, "threads": THREADS}.items()]
    return float(output_of(BUILD / "programs/calls", feature, path, model, *flags))


def through_python(feature: str, settings: dict[str, str], path: Path, model: Path) -> float | None:
    from sklearn.model_selection import cross_val_score

    table = pl.read_csv(path)
    x, y = table.drop("label"), table["label"].to_numpy()
    fitted: Any = dendrix.load(model).set_params(n_jobs=THREADS)
    fresh = dendrix.DCAClassifier(n_jobs=THREADS, **(settings if feature == "train" else {}))
    work: dict[str, Callable[[], object]] = {
        "train": lambda: fresh.fit(x, y),
        "cv": lambda: cross_val_score(fresh, x, y, cv=10),
        "predict": lambda: fitted.anomaly_score(x),
        "evaluate": lambda: fitted.evaluate(x, y),
        "explain": lambda: fitted.explain(x),
        "watch": lambda: fitted.stream().push(x).incidents,
        "compare": lambda: dendrix.compare(x, y, repeats=1, n_jobs=THREADS),
    }
    return fastest(work[feature], 0.5) if feature in work else None


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    subjects = []
    for name in ["300-rows", "base"]:
        files = workloads.prepare(name, FOLDER, None)
        assert files is not None
        output_of(DENDRIX, "train", files[0], "-o", FOLDER / f"{name}.json", "-q")
        subjects.append((files[0], FOLDER / f"{name}.json"))
    print_heading(
        "Work", "300 rows: command", "C", "Python", "100,000 rows: command", "C", "Python"
    )
    for feature, settings in WORK:
        times = [
            interface(feature, settings, *subject)
            for subject in subjects
            for interface in (through_command, through_c, through_python)
        ]
        title = " ".join([feature, *(settings.values() if feature == "train" else [])])
        print_row([title, *("" if seconds is None else duration(seconds) for seconds in times)])


if __name__ == "__main__":
    main()
