"""Fixtures for tests that run the command as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_configure(config):
    config.addinivalue_line("markers", "large: too slow to run under ThreadSanitizer")


class Command:
    """Runs `dendrix` in a scratch folder and checks its exit status."""

    def __init__(self, folder):
        self.folder = folder
        self.path = Path(os.environ.get("DENDRIX_BUILD", ROOT / "build")).resolve() / "dendrix"

    def __call__(self, *arguments, status=0, env=None, text=True, **more):
        result = subprocess.run(
            [self.path, *map(str, arguments)],
            capture_output=True,
            text=text,
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            timeout=600,
            **more,
        )
        assert result.returncode == status, result.stderr
        assert "Sanitizer" not in str(result.stderr), result.stderr
        return result

    def json(self, *arguments, **more):
        return json.loads(self(*arguments, "--json", **more).stdout)


@pytest.fixture
def dendrix(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def shared():
    folder = os.environ.get("DENDRIX_SHARED")
    if not folder:
        pytest.skip("DENDRIX_SHARED does not name the folder of public data")
    return Path(folder).resolve()
