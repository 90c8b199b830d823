"""Attacks found and false incidents, at the default budget; docs/watch.md gives the method.

python bench/watch_incidents.py [DATA_DIR]
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import DENDRIX, output_of, print_heading, print_row
from streams import STREAMS
from watch_speed import simulate


def report(name: str, train: Path, test: Path, flags: list[str], model: Path) -> None:
    output_of(DENDRIX, "train", train, *flags, "-o", model, "-q")
    counts = json.loads(output_of(DENDRIX, "evaluate", model, test, "--json", "-q"))["incidents"]
    delay = counts["median_delay"]
    print_row(
        [
            name,
            f"{counts['found']} of {counts['attacks']}",
            counts["opened"],
            counts["false"],
            f"{counts['false_per_day']:.1f}",
            "" if delay is None else f"{delay:.0f} {counts['delay_unit']}",
        ]
    )


def main() -> None:
    print_heading("Stream", "Attacks found", "Incidents", "False", "False a day", "Median delay")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "model.json"
        flags = ["--label=label", "--normal=normal", "--time=ts", "--antigen=id.orig_h"]
        test = simulate(folder / "test.log", "--labels", "--attacks=3", "--start-day=7", "--seed=3")
        train = simulate(folder / "train.log", "--labels", "--attacks=3")
        report("Simulated week", train, test, flags, model)
        train = simulate(folder / "train.log", "--labels")
        report("Simulated week, all normal", train, test, [*flags, "--all-normal"], model)
        data = Path(sys.argv[1] if len(sys.argv) > 1 else "data") / "streams"
        for stream in STREAMS:
            # Elec2's label is a price movement, which is no attack.
            if stream.name != "Elec2" and (data / stream.train).exists():
                report(stream.name, data / stream.train, data / stream.test, stream.flags(), model)


if __name__ == "__main__":
    main()
