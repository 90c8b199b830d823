"""The estimators as scikit-learn and the command see them."""

import io
import pickle

import dendrix
import numpy as np
import pandas as pd
import pytest
from dendrix import DCAClassifier, DCADetector, _options
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks([DCAClassifier(), DCADetector()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_model_selection(flows):
    X, y = flows
    assert cross_val_score(DCAClassifier(), X, y, cv=3, scoring="roc_auc").min() > 0.95
    pipeline = make_pipeline(StandardScaler(), DCAClassifier(iterations=5))
    grid = {"dcaclassifier__method": ["paper", "learned"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(X[["bytes", "rate"]], y)
    assert search.best_params_ == {"dcaclassifier__method": "learned"}


@pytest.mark.parametrize(
    ("parameter", "choice"),
    [
        (name, choice)
        for name in ("method", "optimiser")
        for choice in _options.OPTIONS[name].choices
    ],
)
def test_every_method_and_optimiser(flows, parameter, choice):
    X, y = flows
    model = DCAClassifier(iterations=3, **{parameter: choice}).fit(X, y)
    assert_array_equal(model.predict(X) == "attack", model.anomaly_score(X) > model.threshold_)


@pytest.mark.parametrize(
    ("normal", "anomaly"),
    [
        (0, 1),
        (np.float32(0.7), np.float32(0.1)),
        (False, True),
        (2.0, 1.0),
        ("benign", "DoS"),
        ("z,z", "a"),
    ],
)
def test_signs_follow_the_classes_and_the_score_follows_the_anomaly(flows, normal, anomaly):
    X, words = flows
    y = np.where(words == "attack", anomaly, normal)
    model = DCAClassifier(normal=normal).fit(X, y)
    assert model.anomaly_class_ == anomaly
    assert np.mean(model.predict(X) == y) > 0.95
    assert_array_equal(model.decision_function(X) > 0, model.predict(X) == model.classes_[1])
    column = list(model.classes_).index(anomaly)
    assert_array_equal(model.predict_proba(X)[:, column], model.anomaly_score(X))


@pytest.mark.parametrize(("normal", "anomaly"), [(2.0, 1.0), (True, False), ("ok", "bad")])
def test_a_loaded_model_knows_its_classes(flows, command, tmp_path, normal, anomaly):
    X, words = flows
    y = np.where(words == "attack", anomaly, normal)
    X.assign(label=y).to_csv(tmp_path / "flows.csv", index=False)
    command("train", "flows.csv", "-o", "model", "--normal", str(normal))
    assert np.mean(dendrix.load(tmp_path / "model").predict(X) == y) > 0.95


def test_two_balanced_labels_with_no_normal_word(flows):
    X, _ = flows
    y = np.where(X["bytes"] > 500, "rock", "mine")
    assert DCAClassifier().fit(X, y).anomaly_class_ == "rock"


def test_more_labels_need_normal(flows):
    X, y = flows
    kinds = np.where(X["service"] == "telnet", "probe", y)
    with pytest.raises(ValueError, match="normal="):
        DCAClassifier().fit(X, kinds)
    model = DCAClassifier(normal="normal").fit(X, kinds)
    assert list(model.classes_) == ["anomaly", "normal"]
    assert model.score(X, kinds) == np.mean((model.predict(X) == "normal") == (y == "normal"))


def test_the_detector_flags_what_it_has_not_seen(flows):
    X, y = flows
    detector = DCADetector().fit(X[y == "normal"])
    novel = pd.DataFrame({"bytes": [10**6, 400], "rate": [50, 0], "service": ["ssh", "http"]})
    assert list(detector.predict(novel)) == [-1, 1]
    assert_array_equal(detector.score_samples(novel), -detector.anomaly_score(novel))


@pytest.mark.parametrize("flags", [[], ["--all-normal"]])
def test_the_command_and_python_share_models(flows, command, tmp_path, flags):
    X, y = flows
    if flags:
        X = X[y == "normal"]
    X.assign(**({} if flags else {"label": y})).to_csv(tmp_path / "flows.csv", index=False)
    command("train", "flows.csv", "-o", "theirs", *flags)
    ours = DCADetector().fit(X) if flags else DCAClassifier().fit(X, y)
    ours.save(tmp_path / "ours")
    theirs = dendrix.load(tmp_path / "theirs")
    assert type(theirs) is type(ours)
    assert_array_equal(theirs.anomaly_score(X), ours.anomaly_score(X))
    assert_array_equal(theirs.predict(X), ours.predict(X))
    printed = pd.read_csv(io.StringIO(command("predict", "ours", "flows.csv")))
    assert_allclose(printed["score"], ours.anomaly_score(X), rtol=1e-5, atol=1e-6)


def test_a_pickle_holds_the_model_file(flows, tmp_path):
    model = DCAClassifier().fit(*flows)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() in pickle.dumps(model)


def test_failures_are_ordinary_exceptions(flows, tmp_path):
    with pytest.raises(ValueError, match="takes one of"):
        DCAClassifier(optimiser="wishful").fit(*flows)
    with pytest.raises(TypeError, match="'optimism'"):
        DCAClassifier(optimism=1)
    with pytest.raises(OSError, match="absent"):
        DCAClassifier().fit(*flows).save(tmp_path / "absent" / "model")
    (tmp_path / "cut").write_text('{"format":')
    with pytest.raises(ValueError, match="model"):
        dendrix.load(tmp_path / "cut")


@pytest.mark.parametrize(
    ("parameters", "weighted", "message"),
    [
        ({"random_state": -1}, False, "random_state= takes"),
        ({"method": "paper", "false_alarms": 0.1}, False, "false_alarms= needs method='learned'"),
        ({"method": "paper"}, True, "sample_weight needs method='learned'"),
        ({"optimiser": "--seed"}, False, "^optimiser= takes one of .*, not '--seed'$"),
    ],
)
def test_messages_name_parameters_and_leave_the_users_text(flows, parameters, weighted, message):
    with pytest.raises(ValueError, match=message):
        DCAClassifier(**parameters).fit(*flows, np.ones(len(flows[1])) if weighted else None)


def test_notes_and_help_name_parameters_too(flows, caplog):
    with caplog.at_level("INFO", "dendrix"):
        DCAClassifier(cells_per_row=3).fit(*flows)
    assert "cells_per_row= has no effect on method='learned'" in caplog.messages
    assert "implies ordered=True" in DCAClassifier.__doc__


def test_a_detector_is_evaluated_on_labels_that_it_never_saw(flows):
    X, y = flows
    attack = y == "attack"
    detector = DCADetector().fit(X[~attack])
    flagged = detector.predict(X) == -1
    counts = [(flagged & attack).sum(), (flagged & ~attack).sum()]
    assert counts[0] > 0
    for labels, classes in (
        (y, {}),
        (attack, {}),
        (np.where(attack, -1, 1), {}),
        (np.where(attack, 0, 1), {"normal": 1}),
        (np.where(attack, "a", "b"), {"anomaly": "a"}),
    ):
        result = detector.evaluate(X, labels, **classes)
        assert [result["tp"], result["fp"]] == counts
    assert "ROC" in detector.report(X, y)._repr_html_()
    with pytest.raises(ValueError, match="one label"):
        detector.evaluate(X, np.ones(len(X)))
    assert detector.evaluate(X, np.ones(len(X)), normal=1)["fp"] == flagged.sum()


@pytest.mark.parametrize("method", ["classic", "deterministic"])
def test_a_signal_may_be_the_low_side_of_a_column(method):
    X = pd.DataFrame({"other": 0.0, "errors": np.repeat([0.0, 9.0], 1000)})
    named = DCADetector(method=method, ordered=True, danger="errors", safe="low:errors").fit(X)
    assert np.mean(named.predict(X) == np.repeat([1, -1], 1000)) > 0.9
    counted = DCADetector(method=method, ordered=True, danger=1, safe="low:1").fit(X.to_numpy())
    assert_array_equal(counted.predict(X.to_numpy()), named.predict(X))


def test_importances_select_features(flows):
    X, y = flows
    selector = SelectFromModel(DCAClassifier(), threshold=0.1).fit(X, y)
    assert list(selector.get_feature_names_out()) == ["bytes", "service"]
    assert not hasattr(DCAClassifier(method="paper").fit(X, y), "feature_importances_")


@pytest.mark.parametrize(("given", "meant"), [("optimizer", "optimiser"), ("seed", "random_state")])
def test_a_wrong_parameter_names_the_right_one(given, meant):
    with pytest.raises(TypeError, match=f"did you mean '{meant}'"):
        DCAClassifier(**{given: 1})
