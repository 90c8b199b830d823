"""Explanations, history and reports."""

import numpy as np
import pytest
from dendrix import DCAClassifier
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def fitted(flows):
    return DCAClassifier().fit(*flows)


@pytest.mark.parametrize("reasons", [None, 1, "all"])
def test_the_parts_add_up_to_the_score(flows, fitted, reasons):
    X, _ = flows
    logits = fitted.explain(X, reasons=reasons).groupby("row")["part"].sum()
    assert_allclose(1 / (1 + np.exp(-logits)), fitted.anomaly_score(X), atol=1e-5)


def test_the_first_reason_is_the_cause(flows, fitted):
    X, _ = flows
    first = fitted.explain(X[(X["service"] == "telnet") & (X["bytes"] < 500)]).iloc[0]
    assert (first["name"], first["word"]) == ("service", "telnet")
    assert fitted.explain()["name"].iloc[-1] == "rate"


def test_history_is_the_best_so_far(flows):
    history = DCAClassifier(method="paper", population=10, iterations=7).fit(*flows).history()
    assert 10 == history["evaluations"].iloc[0] < history["evaluations"].iloc[-1] <= 70
    assert history["fitness"].is_monotonic_increasing


def test_reports_are_pages(flows, fitted, tmp_path):
    fitted.report().save(tmp_path / "model.html")
    assert "service" in (tmp_path / "model.html").read_text()
    assert "ROC" in fitted.report(*flows).html


def test_antigen_types_count_their_rows(flows):
    X, y = flows
    X = X.assign(host=np.where(y == "attack", 7, 8))
    model = DCAClassifier(method="deterministic", antigen="host", ordered=True).fit(X, y)
    assert model.antigen_types(X)["rows"].to_dict() == {
        "7": np.sum(y == "attack"),
        "8": np.sum(y == "normal"),
    }
