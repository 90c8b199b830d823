"""Loading a file into a table, beside pyarrow and polars with the same threads.

    python bench/load.py [FOLDER] [--threads 2] [--only CASE...]

FOLDER holds the public data sets; without it only generated files are timed. Each time is the best
of a few runs, from the page cache. Prints a Markdown table.
"""

import argparse
import gzip
import json
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
from measure import BUILD, THREADS, fastest, output_of, print_heading, print_row

REPEATS = 15


@dataclass(frozen=True)
class Case:
    file: str
    write: Callable[[Path, Path], object]  # from the data folder to the file
    header: bool = True
    public: bool = False


def kdd(data: Path) -> bytes:
    return gzip.decompress((data / "kdd99/kddcup.data_10_percent.gz").read_bytes())


def unsw(data: Path, path: Path) -> None:
    text = gzip.decompress((data / "unsw-nb15/UNSW_NB15_testing-set.csv.gz").read_bytes())
    path.write_bytes(text + text.partition(b"\n")[2] * 3)


def write_csv(columns: dict[str, np.ndarray], path: Path) -> None:
    pyarrow.csv.write_csv(pa.table(columns), path)


def numbers(rows: int, width: int, decimals: int | None) -> Callable[[Path, Path], None]:
    def write(_: Path, path: Path) -> None:
        values = np.random.default_rng(1).normal(size=(width, rows))
        values = values if decimals is None else values.round(decimals)
        write_csv({f"x{i}": column for i, column in enumerate(values)}, path)

    return write


def words(_: Path, path: Path) -> None:
    random = np.random.default_rng(2)
    vocabulary = np.array([f"word{i}" for i in range(5000)])
    write_csv(
        {f"c{i}": random.choice(vocabulary[: 2 + 2 * i * i], 100_000) for i in range(50)}, path
    )


def flows(_: Path, path: Path) -> None:
    random = np.random.default_rng(3)
    with path.open("w") as file:
        for row, (host, port, size) in enumerate(random.integers(1, 60_000, (200_000, 3)).tolist()):
            record = {
                "ts": round(1.7e9 + row / 7, 6),
                "uid": f"C{row * 2654435761:017x}",
                "id.orig_h": f"10.0.{host % 8}.{host % 251}",
                "id.orig_p": port,
                "id.resp_p": (53, 80, 443)[size % 3],
                "proto": ("udp", "tcp", "tcp")[size % 3],
                "duration": size / 1000,
                "orig_bytes": size,
                "conn_state": ("S0", "SF", "REJ")[host % 3],
            }
            file.write(json.dumps(record, separators=(",", ":")) + "\n")


CASES = {
    "KDD99": Case("kdd.csv", lambda data, path: path.write_bytes(kdd(data)), False, True),
    "KDD99 x 10": Case(
        "kdd10.csv", lambda data, path: path.write_bytes(kdd(data) * 10), False, True
    ),
    "KDD99, gzip": Case(
        "kdd.csv.gz", lambda data, path: path.write_bytes(gzip.compress(kdd(data), 6)), False, True
    ),
    "UNSW-NB15 x 4": Case("unsw.csv", unsw, public=True),
    "50 numbers, 4 decimals": Case("short.csv", numbers(100_000, 50, 4)),
    "50 numbers, 17 digits": Case("long.csv", numbers(100_000, 50, None)),
    "1,000 numbers": Case("wide.csv", numbers(10_000, 1000, 4)),
    "50 quoted categories": Case("words.csv", words),
    "300 rows": Case("small.csv", numbers(300, 50, 4)),
    "JSON flows": Case("flows.jsonl", flows),
}


def time_peers(path: Path, header: bool) -> tuple[float, float]:
    import polars  # it reads POLARS_MAX_THREADS when it is imported

    if path.suffix == ".jsonl":
        return (
            fastest(lambda: pyarrow.json.read_json(path)),
            fastest(lambda: polars.read_ndjson(path)),
        )
    options = pyarrow.csv.ReadOptions(autogenerate_column_names=not header)
    # An expert gives polars the types, rather than have it scan for them or guess wrongly.
    types = polars.DataFrame(pyarrow.csv.read_csv(path, options).slice(0, 1)).schema
    return (
        fastest(lambda: pyarrow.csv.read_csv(path, options)),
        fastest(lambda: polars.read_csv(path, has_header=header, schema=types)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(CASES), metavar="CASE")
    parser.add_argument("--threads", type=int, default=THREADS)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the files")
    arguments = parser.parse_args()
    os.environ["POLARS_MAX_THREADS"] = str(arguments.threads)
    pa.set_cpu_count(arguments.threads)

    times = ["Dendrix ms", "pyarrow ms", "polars ms"]
    print_heading("File", "Rows", "MB", "Table MB", *times, "Times faster")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only or CASES:
            case = CASES[name]
            if case.public and not (arguments.data and (arguments.data / "kdd99").is_dir()):
                continue
            path = (arguments.cache or Path(scratch)) / case.file
            if not path.exists():
                case.write(arguments.data, path)
            time.sleep(0.5)  # until the idle threads of NumPy and the peers stop spinning
            ours = json.loads(output_of(BUILD / "programs/load", path, arguments.threads, REPEATS))
            peers = time_peers(path, case.header)
            figures = [path.stat().st_size / 1e6, ours["bytes"] / 1e6]
            figures += [1e3 * seconds for seconds in (ours["seconds"], *peers)]
            figures += [min(peers) / ours["seconds"]]
            print_row([name, f"{ours['rows']:,}", *(f"{figure:.1f}" for figure in figures)])


if __name__ == "__main__":
    main()
