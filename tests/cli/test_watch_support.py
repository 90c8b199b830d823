"""A small site, and its model, for the tests of `dendrix watch`."""

import json
import random
import subprocess

import pytest
from conftest import Command

START = 1704067200
HOSTS = ["10.0.0.7", "10.0.1.7", "10.0.2.7", "10.0.3.7", "2001:db8::7", "printer"]


def flows(count, seed, attacks=()):
    """A row a second. An attack, given as (row, host), is that host's next 40 rows."""
    chance = random.Random(seed)
    left = dict.fromkeys(HOSTS, 0)
    lines = ["ts,id,host,sent,seconds,label\n"]
    for row in range(count):
        left.update({HOSTS[host]: 40 for start, host in attacks if start == row})
        host = HOSTS[row % len(HOSTS)]
        attacked = left[host] > 0
        left[host] -= attacked
        sent = chance.gauss(9000 if attacked else 500, 50)
        label = "attack" if attacked else "fine"
        lines.append(
            f"{START + row},f{seed}-{row},{host},{sent:.0f},{chance.random():.3f},{label}\n"
        )
    return "".join(lines)


def events(output, kind="open"):
    return [line for line in map(json.loads, output.splitlines()) if line["event"] == kind]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    dendrix = Command(tmp_path_factory.mktemp("site"))
    attacks = [(start, start // 500 % len(HOSTS)) for start in range(200, 6000, 500)]
    (dendrix.folder / "train.csv").write_text(flows(6000, 1, attacks))
    flags = "--label label --normal fine --time ts --antigen host --ignore id"
    dendrix("train", "train.csv", *flags.split(), "-o", "site.json")
    return dendrix.folder / "site.json"


@pytest.fixture
def simulate(dendrix):
    program = dendrix.path.parent / "programs" / "simulate"
    if not program.exists():
        pytest.skip("the target `simulate` has not been built")

    def write(name, *flags):
        with open(dendrix.folder / name, "wb") as log:
            subprocess.run([program, *flags], stdout=log, check=True)
        return dendrix.folder / name

    return write
