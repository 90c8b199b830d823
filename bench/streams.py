"""F-measure on the public streams, beside other detectors; docs/streams.md gives the method.

    python bench/streams.py DATA_DIR [--cache FILE]

DATA_DIR/streams holds a folder for each stream. Prints a Markdown table.
"""

import argparse
import json
import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from measure import DENDRIX, output_of, print_heading, print_row
from river import anomaly, preprocessing, tree
from sklearn.ensemble import IsolationForest
from sklearn.metrics import f1_score

WINDOWS = (4, 16, 64, 256)
FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Stream:
    name: str
    train: str
    test: str
    label: str
    normal: str
    time: str | None = None
    antigen: str | None = None
    ignore: tuple[str, ...] = ()
    all_normal: bool = False
    separator: str = ","

    def flags(self) -> list[str]:
        flags = ["--label", self.label, "--normal", self.normal]
        flags += ["--time", self.time] if self.time else ["--ordered"]
        flags += ["--antigen", self.antigen] if self.antigen else []
        flags += ["--ignore", ",".join(self.ignore)] if self.ignore else []
        return flags + ["--all-normal"] * self.all_normal


STREAMS = [
    Stream(
        "SKAB", "skab/train.csv", "skab/test.csv", "anomaly", "0",
        time="datetime", ignore=("changepoint",), separator=";",
    ),
    Stream(
        "Occupancy", "occupancy/datatraining.txt", "occupancy/datatest2.txt", "Occupancy", "0",
        time="date",
    ),
    Stream(
        "BATADAL", "batadal/dataset04.csv", "batadal/test_dataset.csv", "ATT_FLAG", "0",
        ignore=("DATETIME",),
    ),
    Stream(
        "BATADAL, all normal", "batadal/dataset03.csv", "batadal/test_dataset.csv", "ATT_FLAG", "0",
        ignore=("DATETIME",), all_normal=True,
    ),
    Stream("Elec2", "elec2/train.csv", "elec2/test.csv", "class", "0"),
    Stream(
        "LUFlow", "luflow/2020.07.08.sorted.csv.gz", "luflow/2020.07.09.sorted.csv.gz", "label",
        "benign,outlier", time="ts", antigen="src_ip", ignore=("time_start", "time_end", "dest_ip"),
    ),
]  # fmt: skip


@dataclass(frozen=True)
class Rows:
    features: pd.DataFrame
    anomalous: np.ndarray
    antigens: np.ndarray


def read(stream: Stream, path: Path) -> Rows:
    table = pd.read_csv(path, sep=stream.separator, skipinitialspace=True).reset_index(drop=True)
    labels = table[stream.label]
    normal = labels == 0 if stream.normal == "0" else labels.isin(stream.normal.split(","))
    antigens = table[stream.antigen].to_numpy() if stream.antigen else np.zeros(len(table))
    others = [stream.label, stream.time, stream.antigen, *stream.ignore]
    features = table.drop(columns=[name for name in others if name]).astype(float)
    return Rows(features, ~normal.to_numpy(), antigens)


def with_rolling(rows: Rows) -> Rows:
    """Adds each antigen's trailing means and deviations, and the distance from those means."""
    parts = [rows.features]
    for window in WINDOWS:
        rolling = rows.features.groupby(rows.antigens).rolling(window, min_periods=1)
        mean = rolling.mean().droplevel(0).sort_index()
        parts += [mean, rolling.std().droplevel(0).sort_index(), rows.features - mean]
    return Rows(pd.concat(parts, axis=1), rows.anomalous, rows.antigens)


def boosted(train: Rows, test: Rows) -> np.ndarray:
    model = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)
    model.fit(train.features.to_numpy(), train.anomalous)
    return np.asarray(model.booster_.predict(test.features.to_numpy())) > 0.5


def boosted_rolling(train: Rows, test: Rows) -> np.ndarray:
    return boosted(with_rolling(train), with_rolling(test))


def isolation_forest(train: Rows, test: Rows) -> np.ndarray:
    normal = train.features[~train.anomalous].fillna(0)
    model = IsolationForest(contamination=FALSE_ALARMS, random_state=1).fit(normal)
    return np.asarray(model.predict(test.features.fillna(0))) < 0


def records(features: pd.DataFrame) -> list[dict]:
    return features.fillna(0).to_dict("records")


def hoeffding_tree(train: Rows, test: Rows) -> np.ndarray:
    model = tree.HoeffdingAdaptiveTreeClassifier(seed=1)
    for record, anomalous in zip(records(train.features), train.anomalous, strict=True):
        model.learn_one(record, bool(anomalous))
    return np.array([model.predict_one(record) for record in records(test.features)], dtype=bool)


def half_space_trees(train: Rows, test: Rows) -> np.ndarray:
    """It needs no labels, so it goes on learning through the test file."""
    model = preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=1)

    def follow(features: pd.DataFrame) -> np.ndarray:
        scores = []
        for record in records(features):
            scores.append(model.score_one(record))
            model.learn_one(record)
        return np.array(scores)

    threshold = np.quantile(follow(train.features[~train.anomalous]), 1 - FALSE_ALARMS)
    return np.asarray(follow(test.features) > threshold)


# Each peer, and whether it needs labelled anomalies.
PEERS: dict[str, tuple[Callable[[Rows, Rows], np.ndarray], bool]] = {
    "LightGBM": (boosted, True),
    "LightGBM, rolling features": (boosted_rolling, True),
    "River Hoeffding tree": (hoeffding_tree, True),
    "Isolation forest": (isolation_forest, False),
    "River half-space trees": (half_space_trees, False),
}


def peer_results(stream: Stream, data: Path) -> dict[str, float]:
    train, test = read(stream, data / stream.train), read(stream, data / stream.test)
    return {
        name: 100 * float(f1_score(test.anomalous, detect(train, test), zero_division=0))
        for name, (detect, needs_labels) in PEERS.items()
        if not (needs_labels and stream.all_normal)
    }


def dendrix_result(stream: Stream, data: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model.json"
        output_of(DENDRIX, "train", data / stream.train, "-o", model, "-q", *stream.flags())
        output = output_of(DENDRIX, "evaluate", model, data / stream.test, "--json", "-q")
    return 100 * float(json.loads(output)["f_measure"])


def print_table(results: dict[str, dict[str, float]]) -> None:
    columns = ["Dendrix", *PEERS]
    print_heading("Stream", *columns)
    for name, row in results.items():
        print_row([name, *(f"{row[column]:.1f}" if column in row else "" for column in columns)])
    print()
    for peer in ("LightGBM", "LightGBM, rolling features"):
        ratios = [
            (100 - row["Dendrix"]) / (100 - row[peer])
            for name, row in results.items()
            if peer in row and name != "Elec2"
        ]
        if ratios:
            mean = math.prod(ratios) ** (1 / len(ratios))
            print(f"Dendrix's error over that of {peer}, in geometric mean: {mean:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", nargs="?", default=Path("data"))
    parser.add_argument("--cache", type=Path, help="keeps the peers' results between runs")
    arguments = parser.parse_args()
    cache, data = arguments.cache, arguments.data / "streams"
    peers = json.loads(cache.read_text()) if cache and cache.exists() else {}
    results = {}
    for stream in STREAMS:
        if not (data / stream.test).exists():
            print(f"Skipped {stream.name}: {data / stream.test} is absent.\n")
            continue
        if stream.name not in peers:
            peers[stream.name] = peer_results(stream, data)
        if cache:
            cache.write_text(json.dumps(peers, indent=1))
        own = dendrix_result(stream, data)
        results[stream.name] = {"Dendrix": own, **peers[stream.name]}
    print_table(results)


if __name__ == "__main__":
    main()
