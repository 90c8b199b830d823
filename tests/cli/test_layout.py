"""Includes follow the layout in docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs" / "architecture.md").read_text(), re.M)


def folders_included_by(path):
    return set(re.findall(r'^#include ["<](\w+)/', path.read_text(), re.M)) & set(LAYERS)


def test_a_folder_includes_only_those_above_it():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} == set(LAYERS)
    for depth, layer in enumerate(LAYERS):
        for path in (ROOT / "src" / layer).rglob("*.[ch]"):
            assert folders_included_by(path) <= set(LAYERS[: depth + 1]), path


def test_the_command_python_and_examples_use_only_the_public_header():
    for folder in ("cli", "python", "examples"):
        for path in (ROOT / folder).rglob("*.[ch]"):
            assert not folders_included_by(path), path
