"""What the benchmarks share: where things are, timing, and Markdown tables."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("DENDRIX_BUILD", Path(__file__).resolve().parents[1] / "build"))
DENDRIX = BUILD / "dendrix"
THREADS = 2
LONG_SECONDS = 15  # shorter commands run again, since a first touch of memory can take seconds


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def fastest(work: Callable[[], object], budget: float = 1.0) -> float:
    """The least time of the runs that fit in `budget` seconds, and of at least one."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def cost_of(*command: object, budget: float = 1.5) -> Cost:
    """A whole process's time and peak memory. The first run is under GNU time, because a child of
    this process would inherit its size. That adds half a millisecond, so the rest are not."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as output:

        def run(*prefix: str) -> None:
            os.ftruncate(output.fileno(), 0)
            os.lseek(output.fileno(), 0, os.SEEK_SET)
            subprocess.run([*prefix, *words], stdout=output, check=True, close_fds=False)

        seconds = fastest(lambda: run("time", "-f", "%M", "-o", peak.name), 1e-9)
        if seconds < LONG_SECONDS:
            seconds = min(seconds, fastest(run, budget))
        return Cost(seconds, int(peak.read()) / 1024)


def duration(seconds: float) -> str:
    for unit, size in [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def ratio(value: float) -> str:
    return f"{value:.0f}x" if value >= 20 else f"{value:.1f}x"


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(titles)
    print("|" + "---|" * len(titles))
