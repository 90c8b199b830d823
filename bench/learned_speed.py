"""The learned method's speed and memory beside LightGBM and XGBoost; see docs/learned.md.

    python bench/learned_speed.py DATA_DIR [--threads 2] [--only NAME] [--folder KEPT]

Each side goes from an uncompressed CSV file to a model file, and from the file to verdicts. The
peers read with pyarrow, in a process of their own, and their imports are not counted in their time
or their memory. Dendrix is timed as a whole command. Prints Markdown tables.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from accuracy import BUILD, INTRUSION_SETS, Rows, read_intrusion, read_small

PEERS = [name for name in ("lightgbm", "xgboost") if importlib.util.find_spec(name)]
MOST_SCORED = 1_000_000  # rows; LightGBM takes too long on more


def generate(rows: int, columns: int, categorical: int = 0) -> Rows:
    """Distinct rows whose label follows lines, bends and products of the first few columns."""
    draw = np.random.default_rng(1)
    values = draw.standard_normal((rows, columns), dtype=np.float32).round(4)
    used = min(columns, 20)
    logit = values[:, :used] @ draw.normal(0, 0.5, used) + np.abs(values[:, 0]) * 2 - 1.6
    logit += values[:, 1] * values[:, 2] * 1.5 + np.sin(2 * values[:, 3]) * values[:, 4]
    table = pd.DataFrame(values).add_prefix("x")
    for name in table.columns[columns - categorical :]:
        words = [f"w{i}" for i in draw.permutation(24)]
        table[name] = pd.Categorical.from_codes(
            (table[name] * 4 + 12).clip(0, 23).astype(int), words
        )
    return Rows(table, logit > draw.logistic(size=rows))


def workloads(data: Path) -> Iterator[tuple[str, Callable[[], Rows]]]:
    if (data / "uci/spambase.data").exists():
        yield "Spambase", partial(read_small, data / "uci/spambase.data", "0")
    for name, (train, _) in INTRUSION_SETS.items():
        if (data / train).exists():
            yield name, partial(read_intrusion, data / train)
    for shape in [(100_000, 50), (300, 50), (1_000_000, 50), (100_000, 5), (10_000_000, 5)]:
        yield "{:,} x {}".format(*shape), partial(generate, *shape)
    yield "100,000 x 1,000", partial(generate, 100_000, 1000)
    yield "100,000 x 50, 40 categorical", partial(generate, 100_000, 50, 40)


def read_matrix(path: str) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The features as floats, the labels, and which columns are categories."""
    table = pyarrow.csv.read_csv(
        path,
        convert_options=pa.csv.ConvertOptions(
            auto_dict_encode=True, auto_dict_max_cardinality=1000
        ),
    )
    matrix = np.empty((table.num_rows, table.num_columns - 1), np.float32, order="F")
    categories = []
    for j, column in enumerate(table.columns[:-1]):
        if pa.types.is_dictionary(column.type):
            categories.append(j)
            matrix[:, j] = column.combine_chunks().indices.to_numpy()
        else:
            matrix[:, j] = column.to_numpy()
    return matrix, table["label"].to_numpy(), categories


def kilobytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0])


def run_peer(name: str, path: str, threads: int) -> None:
    """Prints the seconds and kilobytes to a model, and the seconds to verdicts."""
    library: Any = importlib.import_module(name)
    pa.set_cpu_count(threads)
    before, start = kilobytes("VmRSS"), time.perf_counter()
    matrix, labels, categories = read_matrix(path)
    if name == "lightgbm":
        rows = library.Dataset(matrix, labels, categorical_feature=categories)
        model = library.train({"objective": "binary", "verbose": -1, "num_threads": threads}, rows)
        model.save_model(f"{path}.lightgbm")
        predict = partial(model.predict, num_threads=threads)
    else:
        kinds = ["c" if j in categories else "q" for j in range(matrix.shape[1])]
        rows = library.QuantileDMatrix(
            matrix, labels, feature_types=kinds, enable_categorical=True, nthread=threads
        )
        model = library.train({"objective": "binary:logistic", "nthread": threads}, rows, 100)
        model.save_model(f"{path}.ubj")
        predict = model.inplace_predict
    result = [time.perf_counter() - start, kilobytes("VmHWM") - before, float("nan")]
    if len(labels) <= MOST_SCORED:
        start = time.perf_counter()
        scores = predict(read_matrix(path)[0])
        pyarrow.csv.write_csv(pa.table({"label": scores > 0.5, "score": scores}), os.devnull)
        result[2] = time.perf_counter() - start
    print(json.dumps(result))


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def time_command(*arguments: object) -> float:
    start = time.perf_counter()
    command = [str(BUILD / "dendrix"), *map(str, arguments)]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def measure(name: str, path: Path, threads: int) -> list[str]:
    model = f"{path}.json"
    small = path.stat().st_size < 100e6
    train = ["train", path, "--label", "label", "--threads", threads, "-o", model]
    seconds = min(time_command(*train) for _ in range(3 if small else 1))
    # A child of this process would start with its peak memory, so `time` stands between them.
    output_of("/usr/bin/time", "-f", "%M", "-o", f"{path}.peak", BUILD / "dendrix", *train)
    memory = int(Path(f"{path}.peak").read_text())
    peers = np.min(
        [
            json.loads(
                output_of(sys.executable, __file__, path, "--peer", peer, "--threads", threads)
            )
            for peer in PEERS * (2 if small else 1)
        ],
        axis=0,
    )
    cells = [name, f"{seconds:.3f} s", f"{peers[0] / seconds:.1f}"]
    cells += [f"{memory / 1024:.0f} MB", f"{peers[1] / memory:.1f}"]
    if np.isnan(peers[2]):
        return cells + [""] * 5
    verdicts = min(time_command("predict", model, path, "--threads", threads) for _ in range(2))
    np.ascontiguousarray(read_matrix(str(path))[0]).tofile(f"{path}.matrix")
    library = Path(lightgbm.__file__).parent / "lib/lib_lightgbm.so"
    files = [model, path, library, f"{path}.lightgbm", f"{path}.matrix"]
    times = list(map(float, output_of(BUILD / "programs/learned_scoring", *files, threads).split()))
    cells.append(f"{peers[2] / verdicts:.1f}")
    for ours, theirs in (times[:2], times[2:]):
        cells += [f"{ours:.0f} ns", f"{theirs / ours:.0f}"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", help="a workload's name")
    parser.add_argument("--folder", type=Path, help="keeps the files between runs")
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        return run_peer(arguments.peer, str(arguments.data), arguments.threads)
    print(f"Ratios are the best of {' and '.join(PEERS)} over Dendrix; in memory, LightGBM's.\n")
    print("| Rows | To model | Ratio | Memory | Ratio | To verdicts: ratio ", end="")
    print("| In memory, a row | Ratio | One row | Ratio |\n" + "|---" * 10 + "|")
    for name, make in workloads(arguments.data):
        if arguments.only not in (None, name):
            continue
        with tempfile.TemporaryDirectory() as temporary:
            path = Path(arguments.folder or temporary) / f"{name}.csv"
            if not path.exists():
                rows = make()
                table = pa.table(rows.features.assign(label=rows.anomalous.astype(int)))
                pyarrow.csv.write_csv(table, path, pa.csv.WriteOptions(quoting_style="none"))
            print("|", " | ".join(measure(name, path, arguments.threads)), "|", flush=True)


if __name__ == "__main__":
    main()
