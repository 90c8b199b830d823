"""Every feature through the command, C and Python, on tables of each shape.

    python bench/interfaces.py [DATA] [--only CASE,..]

Each cell is command / C / Python, in milliseconds. The command's time includes starting, reading
the file and printing. C and Python start from a table in memory.
"""

import argparse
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
    fastest,
    output_of,
    print_heading,
    print_row,
)
from sklearn.model_selection import cross_val_score

FOLDER = BUILD / "workloads"
CASES = "300-rows,base,10m-rows,5-columns,1000-columns,categorical,nsl-kdd"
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


def through_python(
    feature: str, settings: dict[str, str], table: pl.DataFrame, model: Path
) -> float | None:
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


def milliseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{float(f'{seconds * 1e3:.3g}'):,g}"


def measure_case(path: Path) -> list[str]:
    model = FOLDER / "model.json"
    output_of(DENDRIX, "train", path, "-o", model, "-q")
    table = pl.read_csv(path, infer_schema_length=10_000).cast({pl.Float64: pl.Float32})
    cells = []
    for feature, settings in WORK:
        times = [
            through_command(feature, settings, path, model),
            through_c(feature, settings, path, model),
            through_python(feature, settings, table, model),
        ]
        cells.append(" / ".join(map(milliseconds, times)))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", default=CASES)
    arguments = parser.parse_args()
    FOLDER.mkdir(exist_ok=True)
    columns = {
        name: measure_case(files[0])
        for name in arguments.only.split(",")
        if (files := workloads.prepare(name, FOLDER, arguments.data))
    }
    print_heading("Work", *columns)
    for (feature, settings), *cells in zip(WORK, *columns.values(), strict=True):
        print_row([" ".join([feature, *(settings.values() if feature == "train" else [])]), *cells])


if __name__ == "__main__":
    main()
