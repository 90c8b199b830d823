"""How `dendrix compare` scales from one thread to two.

    python bench/compare_speed.py [DATA_DIR] [--rounds 5]

The data is generated. Each time is the whole command's, and the least of the rounds. Two copies of
the one-thread command, side by side, show the most that this machine can give. Prints a Markdown
table.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from measure import DENDRIX, print_heading, print_row

# Rows, columns and flags.
STUDIES = {
    "300 rows, 10 x 30 folds": (300, 12, ["--repeats", "30"]),
    "5,000 rows, 10 x 3 folds": (5_000, 30, ["--repeats", "3"]),
    "50,000 rows, 10 folds": (50_000, 20, []),
    "5,000 rows, learned": (5_000, 30, ["--method", "learned"]),
}


def write_data(path: Path, rows: int, columns: int) -> None:
    draw = random.Random(1)
    with path.open("w") as file:
        print(*(f"x{i}" for i in range(columns)), "label", sep=",", file=file)
        for _ in range(rows):
            anomalous = draw.random() < 0.3
            values = (f"{draw.gauss(anomalous / (1 + i), 1):.3f}" for i in range(columns))
            print(*values, "attack" if anomalous else "normal", sep=",", file=file)


def seconds(command: list[str], folder: Path, copies: int) -> float:
    start = time.perf_counter()
    running = []
    for copy in range(copies):
        with (folder / f"{copy}.json").open("w") as output:
            environment = {**os.environ, "XDG_CACHE_HOME": str(folder / f"cache{copy}")}
            running.append(subprocess.Popen(command, stdout=output, env=environment))
    if any([process.wait() for process in running]):
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start


def verdicts(folder: Path) -> list[tuple[int, int, float]]:
    runs = json.loads((folder / "0.json").read_text())["runs"]
    return [(run["tp"], run["fp"], run["auc"]) for run in runs]


def measure(command: list[str], folder: Path, rounds: int) -> list[str]:
    ways = [("1", 1), ("2", 1), ("1", 2)]
    times: list[list[float]] = [[] for _ in ways]
    results = []
    for _ in range(rounds):
        for taken, (threads, copies) in zip(times, ways, strict=True):
            taken.append(seconds([*command, "--threads", threads], folder, copies))
            results.append(verdicts(folder))
    if any(result != results[0] for result in results):
        raise SystemExit("the results depend on the number of threads")
    one, two, pair = map(min, times)
    return [str(len(results[0])), *(f"{x:.2f}" for x in (one, two, one / two, 2 * one / pair))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not used: every benchmark takes it")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print_heading("Study", "Runs", "One thread (s)", "Two (s)", "Speed-up", "The machine's limit")
    with tempfile.TemporaryDirectory() as name:
        data = Path(name) / "data.csv"
        for study, (rows, columns, flags) in STUDIES.items():
            write_data(data, rows, columns)
            command = [str(DENDRIX), "compare", str(data), "--json", "--quiet", *flags]
            print_row([study, *measure(command, data.parent, arguments.rounds)])


if __name__ == "__main__":
    main()
