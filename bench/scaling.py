"""Trains on four unlike shards under mpirun and in one process, and prints docs/scaling.md's table.

    bench/scaling.py [--rows 1000000,4000000,12000000] [--methods learned,paper] [DATA_DIR]

mpirun takes its settings from the environment; the docs give those for one machine.
"""

import argparse
import gzip
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

BUILD = Path(__file__).resolve().parents[1] / "build"
SHARDS = [(0.1, 0.0), (0.1, 1.0), (0.3, 0.1), (0.5, 0.24)]  # share of the rows, and of anomalies
TEST_ROWS = 500_000


def generate(path: Path, rows: int, anomalies: float, seed: int) -> Path:
    """Ten numbers and a category, with no two rows alike. Odd seeds reverse the columns."""
    random = np.random.default_rng(seed)
    bad = random.random(rows) < anomalies
    x = random.standard_normal((10, rows), dtype=np.float32)
    x[:3] += 0.8 * bad
    x[3] *= 1 + bad
    x[4] += 0.7 * bad * x[5]
    service = np.minimum(random.geometric(np.where(bad, 0.2, 0.35)), 30)
    frame = pl.DataFrame({f"x{i}": column for i, column in enumerate(x)}).with_columns(
        service="s" + pl.Series(service).cast(pl.String),
        label=pl.when(pl.Series(bad)).then(pl.lit("attack")).otherwise(pl.lit("normal")),
    )
    frame.select(frame.columns[:: -1 if seed % 2 else 1]).write_csv(path, float_precision=3)
    return path


def data_sets(
    folder: Path, sizes: list[int], data: Path | None
) -> Iterator[tuple[str, list[Path], Path]]:
    parts = [folder / f"{i}.csv" for i in range(len(SHARDS))]
    if data:
        with gzip.open(data / "kdd99" / "kddcup.data_10_percent.gz") as file:
            lines = file.readlines()
        for i, part in enumerate(parts):
            part.write_bytes(b"".join(lines[len(lines) * i // 4 : len(lines) * (i + 1) // 4]))
        yield f"KDD99, {len(lines):,}", parts, data / "kdd99" / "corrected.gz"
    test = generate(folder / "test.csv", TEST_ROWS, 0.25, len(SHARDS))
    for rows in sizes:
        for seed, (share, anomalies) in enumerate(SHARDS):
            generate(parts[seed], round(share * rows), anomalies, seed)
        yield f"Generated, {rows:,}", parts, test


def trial(
    program: list[str], flags: list[str], test: Path, model: Path
) -> tuple[float, float, str]:
    """Accuracy in percent, seconds, and the notes."""
    start = time.perf_counter()
    trained = subprocess.run(
        [*program, "train", *flags, "-o", str(model)], capture_output=True, text=True, check=True
    )
    seconds = time.perf_counter() - start
    measures = subprocess.check_output([BUILD / "dendrix", "evaluate", model, test, "--json", "-q"])
    return 100 * json.loads(measures)["accuracy"], seconds, trained.stderr


def compare(parts: list[Path], flags: list[str], test: Path) -> list[str]:
    models = [parts[0].with_name(f"{name}.json") for name in ("alone", "sharded")]
    flags = [*map(str, parts), *flags]
    alone = trial([str(BUILD / "dendrix")], flags, test, models[0])
    mpirun = ["mpirun", "-n", str(len(parts)), "--bind-to", "none", str(BUILD / "dendrix-mpi")]
    sharded = trial(mpirun, flags, test, models[1])
    sent = re.search(r"sent (\d+ MB)", sharded[2])
    same = models[0].read_bytes() == models[1].read_bytes()
    return [
        f"{alone[0]:.2f}",
        "same model" if same else f"{sharded[0]:.2f}",
        sent[1] if sent else "all rows",
        f"{alone[1]:.1f}",
        f"{sharded[1]:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="1000000,4000000,12000000")
    parser.add_argument("--methods", default="learned,paper")
    parser.add_argument("--seed", default="1")
    parser.add_argument("data", nargs="?", type=Path, help="the folder of public data")
    given = parser.parse_args()
    print("| Rows | Method | One process (%) | Four ranks (%) | Sent | One (s) | Four (s) |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        sizes = [int(rows) for rows in given.rows.split(",")]
        for name, parts, test in data_sets(Path(folder), sizes, given.data):
            for method in given.methods.split(","):
                cells = compare(parts, ["--method", method, "--seed", given.seed], test)
                print("|", " | ".join([name, method, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
