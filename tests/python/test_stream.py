"""A stream gives the verdicts of a batch, however its records arrive."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dendrix import DCAClassifier
from numpy.testing import assert_array_equal

ROWS = 3000


@pytest.fixture(scope="module")
def log():
    """Two hosts report each second, and the second has a burst now and then."""
    rows = np.arange(ROWS)
    burst = (rows % 2 == 1) & (rows % 500 > 440)
    frame = pd.DataFrame(
        {
            "when": pd.to_datetime(1_700_000_000 + rows, unit="s"),
            "host": 10 + rows % 2,
            "load": (np.random.default_rng(2).normal(size=ROWS) + 5 * burst).round(3),
        }
    )
    return frame, DCAClassifier(time="when", antigen="host").fit(frame, burst)


def joined(updates, part):
    return pd.concat([getattr(update, part) for update in updates], ignore_index=True)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_pieces_give_the_scores_of_the_whole(log, convert):
    X, model = log
    stream = model.stream()
    updates = [stream.push(convert(X[start : start + 29])) for start in range(0, ROWS, 29)]
    verdicts = joined([*updates, stream.finish()], "verdicts")
    assert_array_equal(verdicts["score"], model.anomaly_score(X))
    assert_array_equal(verdicts["anomalous"], model.predict(X))
    assert stream.counts()["records"] == ROWS


def test_times_may_be_iso_text(log):
    X, model = log
    assert_array_equal(model.anomaly_score(X.astype({"when": str})), model.anomaly_score(X))


def test_a_checkpoint_resumes_exactly(log):
    X, model = log
    first = model.stream()
    updates = [first.push(X[:1470])]
    second = model.stream(checkpoint=first.checkpoint())
    updates += [second.push(X[1470:]), second.finish()]
    assert_array_equal(joined(updates, "verdicts")["score"], model.anomaly_score(X))


def test_incidents_are_those_of_the_command(log, command, tmp_path):
    X, model = log
    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "log.csv", index=False)
    expected = pd.DataFrame(map(json.loads, command("watch", "model", "log.csv").splitlines()))
    assert set(expected["antigen"]) == {"11"}
    pushed, fed = model.stream(), model.stream()
    for updates in (
        [pushed.push(X), pushed.finish()],
        [fed.feed((tmp_path / "log.csv").read_bytes()), fed.finish()],
    ):
        assert list(joined(updates, "incidents")["id"]) == list(expected["id"])


def test_muting_and_carrying(log):
    X, model = log
    stream = model.stream(carry=["ticket"])
    stream.mute(["11"])
    updates = [stream.push(X.assign(ticket=range(ROWS))), stream.finish()]
    assert joined(updates, "incidents").empty
    assert list(joined(updates, "verdicts")["carried.ticket"]) == list(map(str, range(ROWS)))
