"""The default method beside its peers, varying one thing at a time from 100,000 rows by 50 columns.

    python bench/wide.py [DATA] [--only CASE,..] [--ebm]

docs/benchmarks.md gives the method. The generated files, about 5 GB, are kept in the build folder.
"""

import argparse
import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

import workloads
from measure import (
    BUILD,
    DENDRIX,
    THREADS,
    cost_of,
    duration,
    output_of,
    print_heading,
    print_row,
    ratio,
)

FOLDER = BUILD / "workloads"
MODEL = FOLDER / "model.json"


def file_to_score(training: Path, test: Path) -> Path:
    """Scoring is timed on the training file, which has the case's shape, unless that is huge."""
    return training if training.stat().st_size < 400e6 else test


def peer_costs(peer: str, training: Path, test: Path) -> dict[str, float]:
    script = Path(__file__).with_name("peers.py")
    files = [training, test, file_to_score(training, test)]
    return json.loads(output_of(sys.executable, script, peer, *files, FOLDER))


def call(feature: str, path: Path) -> float:
    return float(output_of(BUILD / "programs/calls", feature, path, MODEL, f"threads={THREADS}"))


def own_costs(training: Path, test: Path) -> dict[str, float]:
    train = [DENDRIX, "train", training, "-o", MODEL, "-q", "--threads"]
    one, two = cost_of(*train, 1), cost_of(*train, THREADS)
    measures = json.loads(output_of(DENDRIX, "evaluate", MODEL, test, "--json", "-q"))
    scored = file_to_score(training, test)
    return {
        "train": two.seconds,
        "megabytes": two.megabytes,
        "threads": one.seconds / two.seconds,
        "accuracy": measures["accuracy"],
        "verdicts": cost_of(DENDRIX, "predict", MODEL, scored, "--threads", THREADS).seconds,
        "score": call("predict", scored),
        "record": call("record", test),
    }


def print_case(name: str, training: Path, test: Path) -> None:
    own = own_costs(training, test)
    peers = [peer_costs(peer, training, test) for peer in ("lightgbm", "xgboost")]
    best = {key: min(peer[key] for peer in peers) for key in peers[0]}
    best["record"] = call("lightgbm-record", test)
    speeds = [
        f"{duration(own[key])}, **{ratio(best[key] / own[key])}**"
        for key in ("train", "verdicts", "score", "record")
    ]
    accuracies = " / ".join(f"{100 * costs['accuracy']:.1f}" for costs in [own, *peers])
    memory = f"{own['megabytes']:.0f} / {best['megabytes']:.0f}"
    print_row([name, speeds[0], memory, ratio(own["threads"]), *speeds[1:], accuracies])


def print_other_peers(training: Path, test: Path, with_ebm: bool) -> None:
    own = cost_of(DENDRIX, "train", training, "-o", MODEL, "-q", "--threads", THREADS).seconds
    print_heading("Other peers, base case", "File to model", "Dendrix is faster by", "Accuracy")
    for peer in ["sklearn", "ebm"] if with_ebm else ["sklearn"]:
        costs = peer_costs(peer, training, test)
        accuracy = f"{100 * costs['accuracy']:.1f}"
        print_row([peer, duration(costs["train"]), ratio(costs["train"] / own), accuracy])
    if not shutil.which("lightgbm"):
        print_row(["LightGBM's command", "not on the PATH", "", ""])
        return
    settings = ["objective=binary", "header=true", "label_column=name:label", "verbosity=-1"]
    files = [f"data={training}", f"output_model={FOLDER / 'command.txt'}"]
    seconds = cost_of("lightgbm", *settings, *files, f"num_threads={THREADS}").seconds
    print_row(["LightGBM's command", duration(seconds), ratio(seconds / own), ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument(
        "--only", default=",".join([*workloads.GENERATED, *workloads.PUBLIC, "others"])
    )
    parser.add_argument("--ebm", action="store_true", help="also time EBM, which takes minutes")
    arguments = parser.parse_args()
    FOLDER.mkdir(exist_ok=True)
    package = importlib.util.find_spec("lightgbm")
    assert package is not None
    os.environ["LIGHTGBM_LIBRARY"] = str(Path(str(package.origin)).parent / "lib/lib_lightgbm.so")
    os.environ["LIGHTGBM_MODEL"] = str(FOLDER / "lightgbm.txt")
    print_heading(
        *("Case", "File to model", "Peak MB, ours / peer's", "Two threads against one"),
        *(
            "File to verdicts",
            "Scoring in memory",
            "One record",
            "Accuracy, ours / LightGBM / XGBoost",
        ),
    )
    for name in arguments.only.split(","):
        files = workloads.prepare("base" if name == "others" else name, FOLDER, arguments.data)
        if files is None:
            print_row([name, "its data is absent"])
        elif name == "others":
            print_other_peers(*files, arguments.ebm)
        else:
            print_case(name, *files)


if __name__ == "__main__":
    main()
