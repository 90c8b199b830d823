"""Trains on four unlike shards under mpirun and in one process, and prints docs/scaling.md's table.

    python bench/scaling.py [DATA_DIR] [--rows 4000000,12000000] [--methods learned,paper,classic]

The ranks run on this machine. As root, Open MPI also wants OMPI_ALLOW_RUN_AS_ROOT=1 and
OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 in the environment.
"""

import argparse
import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from measure import BUILD, DENDRIX, output_of, print_heading, print_row

# Shared memory and loopback only, and more ranks than cores.
LOCAL = "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"
LOCAL += " --mca btl_vader_single_copy_mechanism none --mca plm isolated --oversubscribe"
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


def trial(command: list[object], test: Path) -> tuple[str, bytes, str]:
    """The accuracy in percent, the model file, and the notes."""
    with tempfile.NamedTemporaryFile() as model:
        words = [str(word) for word in [*command, "-o", model.name]]
        trained = subprocess.run(words, capture_output=True, text=True)
        if trained.returncode != 0:
            raise SystemExit(trained.stderr)
        measures = json.loads(output_of(DENDRIX, "evaluate", model.name, test, "--json", "-q"))
        return f"{100 * measures['accuracy']:.2f}", Path(model.name).read_bytes(), trained.stderr


def compare(parts: list[Path], flags: list[str], test: Path) -> list[str]:
    train = ["train", *parts, *flags]
    mpirun = ["mpirun", "-n", len(parts), "--bind-to", "none", *LOCAL.split()]
    accuracy, model, notes = trial([DENDRIX, *train], test)
    their_accuracy, their_model, their_notes = trial([*mpirun, BUILD / "dendrix-mpi", *train], test)
    sent = re.search(r"sent (\d+ MB)", their_notes)
    drawn = "--training-rows" in notes
    return [
        accuracy,
        "the same bytes" if their_model == model else their_accuracy,
        sent[1] if sent else "all rows",
        trial([DENDRIX, *train, "--training-rows", "all"], test)[0] if drawn else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="4000000,12000000")
    parser.add_argument("--methods", default="learned,paper,classic")
    parser.add_argument("--seed", default="1")
    parser.add_argument("data", nargs="?", type=Path, help="the folder of public data")
    given = parser.parse_args()
    titles = ["One process (%)", "Four ranks (%)", "Sent to rank 0", "`--training-rows all` (%)"]
    print_heading("Training rows", "Method", *titles)
    with tempfile.TemporaryDirectory() as folder:
        sizes = [int(rows) for rows in given.rows.split(",")]
        for name, parts, test in data_sets(Path(folder), sizes, given.data):
            for method in given.methods.split(","):
                flags = ["--method", method, "--seed", given.seed]
                print_row([name, f"`{method}`", *compare(parts, flags, test)])


if __name__ == "__main__":
    main()
