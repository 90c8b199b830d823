"""Each optimiser beside its counterpart in pygmo, mealpy or pycma, at equal budgets.

    python bench/optimisers.py [--seeds 15] [--only NAME...]

A figure is the median, over seeds, of the least error found. `~` marks a pair that a Mann-Whitney
test cannot tell apart at 1%, and `+` or `-` one where Dendrix is better or worse. The last table is
each optimiser's own time for a candidate.
"""

import argparse
import contextlib
import ctypes
import os
import time
from collections.abc import Callable
from pathlib import Path

import cma
import numpy as np
import pygmo
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

Array = NDArray[np.float64]
Function = Callable[[Array], Array]

DIMENSIONS, POPULATION, BUDGET = 10, 20, 4000
# Everyone starts from N(0, SPREAD). Dendrix has no bounds, so the peers get ones that seldom bind.
SPREAD, BOUND = 3.0, 20.0
SOLVED = 1e-8
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))[0]

FUNCTIONS: dict[str, Function] = {
    "sphere": lambda x: (x**2).sum(-1),
    "ellipsoid": lambda x: (x @ ROTATION) ** 2 @ np.logspace(0, 4, DIMENSIONS),
    "rosenbrock": lambda x: (
        100 * ((x[..., :-1] + 1) ** 2 - x[..., 1:] - 1) ** 2 + x[..., :-1] ** 2
    ).sum(-1),
    "rastrigin": lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(-1),
    "ackley": lambda x: (
        20
        + np.e
        - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(-1)))
        - np.exp(np.cos(2 * np.pi * x).mean(-1))
    ),
}


class BudgetSpent(Exception):
    pass


class Trial:
    """A function with its optimum moved at random. It counts the first BUDGET evaluations."""

    def __init__(self, function: Function, seed: int) -> None:
        self.function = function
        self.optimum = np.random.default_rng(seed).uniform(-3, 3, DIMENSIONS)
        self.errors: list[float] = []

    def __deepcopy__(self, memo: object) -> "Trial":
        return self  # pygmo copies its problems

    def __call__(self, x: Array) -> Array:
        errors = self.function(np.asarray(x) - self.optimum)
        self.errors.extend(np.atleast_1d(errors))
        return errors

    def fitness(self, x: Array) -> list[Array]:
        return [self(x)]

    def get_bounds(self) -> tuple[list[float], list[float]]:
        return [-BOUND] * DIMENSIONS, [BOUND] * DIMENSIONS

    def least_error(self) -> float:
        return max(SOLVED, min(self.errors[:BUDGET]))


Doubles = ctypes.POINTER(ctypes.c_double)
Fitness = ctypes.CFUNCTYPE(None, ctypes.c_void_p, Doubles, ctypes.c_size_t, Doubles)


class Problem(ctypes.Structure):
    _fields_ = (
        ("dimensions", ctypes.c_size_t),
        ("centre", Doubles),
        ("spread", Doubles),
        ("fitness", Fitness),
        ("user", ctypes.c_void_p),
    )


def minimise(
    library: ctypes.CDLL, function: Function, dimensions: int, **settings: object
) -> float:
    """Runs dx_maximise, and returns the seconds that it spent outside the function."""
    seconds = 0.0

    def score(_: object, candidates: Array, count: int, fitness: Array) -> None:
        nonlocal seconds
        seconds += time.perf_counter()
        batch = np.ctypeslib.as_array(candidates, (count, dimensions))
        np.ctypeslib.as_array(fitness, (count,))[:] = -function(batch)
        seconds -= time.perf_counter()

    library.dx_options_new.restype = ctypes.c_void_p
    options = ctypes.c_void_p(library.dx_options_new())
    for name, value in settings.items():
        if library.dx_options_set(options, name.encode(), str(value).encode(), None):
            raise ValueError(f"{name}={value}")
    vector = ctypes.c_double * dimensions
    problem = Problem(dimensions, vector(), vector(*[SPREAD] * dimensions), Fitness(score))
    seconds -= time.perf_counter()
    status = library.dx_maximise(ctypes.byref(problem), options, vector(), vector(), None)
    seconds += time.perf_counter()
    library.dx_options_free(options)
    if status:
        raise RuntimeError(f"dx_maximise failed with status {status}")
    return seconds


Peer = Callable[[Trial, int], object]
GENERATIONS = BUDGET // POPULATION


def starting_points(count: int, seed: int) -> Array:
    return np.random.default_rng(seed + 1000).normal(0, SPREAD, (count, DIMENSIONS))


def from_pygmo(algorithm: Callable[..., object], **settings: object) -> Peer:
    def run(trial: Trial, seed: int) -> None:
        population = pygmo.population(trial)
        for point in starting_points(POPULATION, seed):
            population.push_back(point)
        pygmo.algorithm(algorithm(seed=seed, **settings)).evolve(population)

    return run


def pycma(trial: Trial, seed: int) -> None:
    settings = {"popsize": POPULATION, "seed": seed, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(np.zeros(DIMENSIONS), SPREAD, settings)
    for _ in range(GENERATIONS):
        candidates = strategy.ask()
        strategy.tell(candidates, list(trial(np.array(candidates))))


def mealpy_acor(trial: Trial, seed: int) -> None:
    from mealpy import ACOR, FloatVar

    def objective(x: Array) -> Array:
        if len(trial.errors) >= BUDGET:
            raise BudgetSpent
        return trial(x)

    problem = {"obj_func": objective, "bounds": FloatVar(*trial.get_bounds()), "log_to": None}
    colony = ACOR.OriginalACOR(GENERATIONS, 30, POPULATION, intent_factor=0.1, zeta=0.85)
    with contextlib.suppress(BudgetSpent):
        colony.solve(problem, starting_solutions=starting_points(30, seed), seed=seed)


# Where the peer has the same settings, it gets Dendrix's defaults.
PEERS: dict[str, tuple[str, Peer]] = {
    "sa": (
        "pygmo",
        from_pygmo(
            pygmo.simulated_annealing,
            Ts=10.0,
            Tf=1e-3,
            n_T_adj=20,
            n_range_adj=4,
            bin_size=5,
            start_range=SPREAD / BOUND,
        ),
    ),
    "abc": ("pygmo", from_pygmo(pygmo.bee_colony, gen=GENERATIONS // 2, limit=200)),
    "aco": ("mealpy", mealpy_acor),
    "de": (
        "pygmo",
        from_pygmo(pygmo.de, gen=GENERATIONS, F=0.5, CR=0.5, variant=7, ftol=0, xtol=0),
    ),
    "cmaes": ("pycma", pycma),
    "random": ("NumPy", lambda trial, seed: trial(starting_points(BUDGET, seed))),
}


def errors_of(run: Peer, function: Function, seeds: int) -> list[float]:
    trials = [Trial(function, seed) for seed in range(1, seeds + 1)]
    for seed, trial in enumerate(trials, 1):
        run(trial, seed)
    return [trial.least_error() for trial in trials]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def compare(library: ctypes.CDLL, name: str, seeds: int) -> None:
    def ours(trial: Trial, seed: int) -> None:
        minimise(library, trial, DIMENSIONS, optimiser=name, evaluations=BUDGET, seed=seed)

    peer_name, peer = PEERS[name]
    cells = []
    for function in FUNCTIONS.values():
        own, theirs = errors_of(ours, function, seeds), errors_of(peer, function, seeds)
        test = mannwhitneyu(own, theirs)
        mark = "~" if not test.pvalue < 0.01 else "+" if test.statistic < seeds**2 / 2 else "-"
        cells.append(f"{np.median(own):.2g} / {np.median(theirs):.2g} {mark}")
    print_row(f"`{name}` / {peer_name}", *cells)


def overhead(library: ctypes.CDLL, name: str, dimensions: int) -> str:
    budget = 2000
    seconds = min(
        minimise(library, FUNCTIONS["sphere"], dimensions, optimiser=name, evaluations=budget)
        for _ in range(3)
    )
    return f"{1e6 * seconds / budget:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not read; every benchmark is given it")
    parser.add_argument("--only", nargs="+", choices=PEERS, default=list(PEERS), dest="names")
    parser.add_argument("--seeds", type=int, default=15)
    arguments = parser.parse_args()
    build = Path(os.environ.get("DENDRIX_BUILD", Path(__file__).parents[1] / "build"))
    library = ctypes.CDLL(str(build / "libdendrix.so"))

    print_row("Dendrix / peer", *FUNCTIONS)
    print_row(*["---"] * (1 + len(FUNCTIONS)))
    for name in arguments.names:
        compare(library, name, arguments.seeds)

    names = ["ga", "pso", *arguments.names]
    print("\nMicroseconds for a candidate\n")
    print_row("Parameters", *names)
    print_row(*["---"] * (1 + len(names)))
    for dimensions in (15, 100, 3000):
        print_row(str(dimensions), *(overhead(library, name, dimensions) for name in names))


if __name__ == "__main__":
    main()
