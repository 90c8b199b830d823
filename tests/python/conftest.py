"""Fixtures for tests of the installed package."""

import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

# Without this, scikit-learn skips one of its checks.
os.environ.setdefault("SCIPY_ARRAY_API", "1")


@pytest.fixture(scope="session")
def flows():
    """Features and labels. Attacks are large or use telnet; some values are missing."""
    random = np.random.default_rng(1)
    rows = 600
    frame = pd.DataFrame(
        {
            "bytes": random.integers(0, 1000, rows),
            "rate": random.normal(size=rows).round(3),
            "service": random.choice(["http", "dns", "telnet", "a long service näme"], rows),
        }
    )
    attack = (frame["bytes"] > 800) | (frame["service"] == "telnet")
    frame.loc[::17, "rate"] = np.nan
    frame.loc[5::97, "service"] = None
    return frame, np.where(attack, "attack", "normal")


@pytest.fixture
def command(tmp_path):
    """Runs the `dendrix` that was installed with the package, and returns what it prints."""

    def run(*arguments):
        program = Path(sysconfig.get_path("scripts")) / "dendrix"
        return subprocess.check_output([program, *arguments], cwd=tmp_path, text=True)

    return run
