"""The speed of `dendrix watch` on one core beside River's HalfSpaceTrees, and a soak.

    python bench/watch_speed.py [DATA_DIR] [--soak RECORDS]

The logs are simulated, so DATA_DIR is not read. Dendrix is timed as a whole process, from Zeek text
to incidents. River gets records that are already parsed and scaled.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import BUILD, DENDRIX, cost_of, fastest, output_of, print_heading, print_row, ratio
from river import anomaly

SIMULATE = BUILD / "programs" / "simulate"
RECORDS = 1_000_000
RIVER_RECORDS = 5000
SOAK_HOSTS = 200_000  # twice the cap on antigens
NOT_FEATURES = ["ts", "uid", "id.orig_h", "id.resp_h"]


def simulate(path: Path, *flags: str) -> Path:
    with path.open("wb") as log:
        subprocess.run([SIMULATE, *flags], stdout=log, stderr=subprocess.DEVNULL, check=True)
    return path


def river_records(log: Path) -> list[dict]:
    with log.open() as lines:
        names = next(line for line in lines if line.startswith("#fields")).split()[1:]
    table = pd.read_csv(log, sep="\t", comment="#", names=names, na_values="-", nrows=RIVER_RECORDS)
    table = table.drop(columns=NOT_FEATURES)
    for name in table.select_dtypes(exclude="number"):
        table[name] = pd.factorize(table[name])[0] + 1
    table = np.log1p(table.fillna(0))
    return (table / table.max()).to_dict("records")


def river_rates(log: Path) -> tuple[float, float]:
    """Records a second when it only scores, and when it also learns, as it is meant to."""
    records = river_records(log)
    trees = anomaly.HalfSpaceTrees(seed=1)

    def follow() -> None:
        for record in records:
            trees.score_one(record)
            trees.learn_one(record)

    following = fastest(follow)
    scoring = fastest(lambda: [trees.score_one(record) for record in records])
    return len(records) / scoring, len(records) / following


def compare(model: Path, log: Path) -> None:
    scoring, following = river_rates(log)
    print_heading("Watching a Zeek log", "Records a second", "Against River's scoring")
    for title, flags in [("to incidents", []), ("with `--verdicts`", ["--verdicts"])]:
        rate = RECORDS / cost_of(DENDRIX, "watch", model, log, "-q", *flags).seconds
        print_row([f"Dendrix, {title}", f"{rate:,.0f}", ratio(rate / scoring)])
    print_row(["HalfSpaceTrees, scoring only", f"{scoring:,.0f}", ratio(1)])
    print_row(
        ["HalfSpaceTrees, scoring and learning", f"{following:,.0f}", ratio(following / scoring)]
    )


def resident_megabytes(process: subprocess.Popen) -> float | None:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else None


def soak(model: Path, records: int) -> None:
    flags = [f"--records={records}", f"--hosts={SOAK_HOSTS}", "--attacks=1000", "--start-day=7"]
    source = subprocess.Popen([SIMULATE, *flags], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    watch = subprocess.Popen(
        [DENDRIX, "watch", model],
        stdin=source.stdout,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    sizes = []
    while watch.poll() is None:
        sizes.append(resident_megabytes(watch))
        time.sleep(0.2)
    source.terminate()
    source.wait()
    summary = watch.communicate()[1].strip()
    if watch.returncode != 0:
        raise SystemExit(summary)
    sampled = np.array([size for size in sizes if size])
    quarters = [f"{max(quarter):.1f} MB" for quarter in np.array_split(sampled, 4)]
    print_heading("Soak", "Memory, first quarter", "Second", "Third", "Last")
    print_row([summary, *quarters])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    parser.add_argument("--soak", type=float, default=1e8, help="0 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "site.json"
        training = simulate(folder / "clean.log", "--days=3")
        flags = ["--all-normal", "--time=ts", "--antigen=id.orig_h", "-q"]
        output_of(DENDRIX, "train", training, *flags, "-o", model)
        flags = [f"--records={RECORDS}", "--start-day=7", "--attacks=3"]
        compare(model, simulate(folder / "conn.log", *flags))
        if arguments.soak:
            soak(model, int(arguments.soak))


if __name__ == "__main__":
    main()
