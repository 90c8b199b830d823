"""Comparisons, and their reports."""

import dendrix
import pytest

QUICK = {"optimisers": ["ga", "random"], "folds": 2, "repeats": 2, "iterations": 3}


def test_a_frame_compares_as_its_file_does(flows, tmp_path):
    X, y = flows
    X.assign(label=y).to_csv(tmp_path / "flows.csv", index=False)
    from_file = dendrix.compare(tmp_path / "flows.csv", **QUICK).runs
    from_frame = dendrix.compare({"flows": (X, y)}, **QUICK).runs
    assert set(from_frame["optimiser"]) == {"ga", "random"}
    assert list(from_frame["accuracy"]) == list(from_file["accuracy"])


def test_a_comparison_shows_as_text_and_in_a_notebook(flows):
    comparison = dendrix.compare(*flows, **QUICK)
    assert "random" in repr(comparison)
    assert "tabular" in comparison.latex
    inline = comparison._repr_html_()
    assert inline.startswith("<iframe")
    assert inline.count("<") == 2


def test_an_unknown_parameter_is_refused(flows):
    with pytest.raises(TypeError, match="'fold'"):
        dendrix.compare(*flows, fold=3)
