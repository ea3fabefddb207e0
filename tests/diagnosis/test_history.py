import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise import InputError, diagnose

pytestmark = pytest.mark.filterwarnings("error")
T = np.linspace(0, 1, 100)
FALL = np.exp(-8 * T)
# Training loss, validation loss, verdict.
SHAPES = {
    "overfit": (0.05 + FALL, 0.4 + 0.6 * FALL + 0.4 * T**2, "overfit"),
    "levelled": (0.3 + FALL, 0.33 + FALL, "good"),
    "wide gap": (np.exp(-4 * T), 0.6 + 0.4 * FALL, "good"),
    "dropout": (0.45 + FALL, 0.3 + FALL, "good"),
    "cut short": (1 - 0.6 * T, 1.05 - 0.6 * T, "underfit"),
    "stuck": (0.69 + 0 * T, 0.7 + 0 * T, "underfit"),
    "climbing": (1 + 2 * T, 1 + 2 * T, "diverged"),
    "exploding": (np.exp(300 * T), np.exp(300 * T), "diverged"),
    "late blow-up": (0.2 + FALL + 3 * T**12, 0.3 + FALL + 3 * T**12, "diverged"),
}


def judged(train, validation, metric="loss"):
    return diagnose({metric: train, f"val_{metric}": validation})


def codes(result):
    return [message["code"].removeprefix("diagnose.") for message in result.to_dict()["advice"]]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("every", "unit"), [(1, 1), (1, 1e-12), (1, 1e9), (11, 1)])
def test_clean_curves_of_any_length_and_unit(shape, every, unit):
    train, validation, verdict = SHAPES[shape]
    result = judged(unit * train[::every], unit * validation[::every])
    assert result.verdict == verdict
    if verdict == "overfit":
        assert result.best_step == validation[::every].argmin()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_noisy_curves(shape, noise):
    *curves, verdict = SHAPES[shape]
    draws = np.exp(noise * np.random.default_rng(0).normal(size=(40, 2, len(T))))
    assert np.mean([judged(*(curves * draw)).verdict == verdict for draw in draws]) >= 0.9


@pytest.mark.parametrize(("at", "factor"), [(99, 2.0), (90, 3.0), (60, 0.5)])
def test_one_spike_or_dip_does_not_make_overfitting(at, factor):
    train, validation, _ = SHAPES["levelled"]
    validation = validation * np.exp(0.01 * np.random.default_rng(0).normal(size=len(T)))
    validation[at] *= factor
    assert judged(train, validation).verdict == "good"


@pytest.mark.parametrize("shape", ["overfit", "levelled", "cut short", "stuck"])
@pytest.mark.parametrize(
    ("metric", "top"), [("accuracy", 1), ("auc", 1), ("acc", 100), ("mAP50", 1), ("准确率", 1)]
)
def test_scores_rise(shape, metric, top):
    train, validation, verdict = SHAPES[shape]
    assert judged(top * (1 - train / 3), top * (1 - validation / 3), metric).verdict == verdict


@pytest.mark.parametrize("metric", ["mape", "binary_logloss", "auc_loss", "error", "perplexity", "wer"])
def test_errors_fall(metric):
    assert judged(*SHAPES["climbing"][:2], metric).verdict == "diverged"


@pytest.mark.parametrize("sign", [1, -1])
def test_an_unknown_metric_goes_the_way_training_went(sign):
    train, validation, _ = SHAPES["overfit"]
    result = diagnose({"train_zork": 2 + sign * train, "val_zork": 2 + sign * validation}).to_dict()
    assert (result["verdict"], result["validation"]["higher_is_better"]) == ("overfit", sign < 0)


def test_losses_below_zero():
    assert [judged(SHAPES[s][0] - 1, SHAPES[s][1] - 1).verdict for s in ("overfit", "levelled")] == [
        "overfit",
        "good",
    ]


def test_a_loss_that_has_vanished_is_good():
    assert judged(np.exp(-40 * T), np.exp(-39 * T)).verdict == "good"


def test_advice_names_the_next_thing_to_try():
    advice = {shape: codes(judged(*SHAPES[shape][:2])) for shape in SHAPES}
    assert advice["overfit"][1:] == ["stop-at", "regularise"]
    assert advice["cut short"][1:] == ["train-longer"]
    assert advice["climbing"][1:] == ["lower-step-size"]
    assert (advice["wide gap"][-1], advice["dropout"][-1]) == ("gap", "validation-better")


def test_worse_validation_without_better_training_is_not_overfitting():
    train = np.maximum(1 - 5 * T, 0.5)
    assert codes(judged(train, train + T**2))[0] == "drifted"


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("start", [0, 2, 60, 99])
def test_a_loss_that_stops_being_finite(value, start):
    train, validation = (np.where(np.arange(100) < start, curve, value) for curve in SHAPES["levelled"][:2])
    result = judged(train, validation)
    assert result.verdict == "diverged"
    assert f"step {start} on" in result.to_dict("en")["advice"][0]["message"]


@pytest.mark.parametrize("metric", ["val_loss", "val_accuracy"])
def test_training_that_turns_to_nan_while_validation_goes_on(metric):
    train, validation, _ = SHAPES["levelled"]
    history = {metric: validation if metric == "val_loss" else 1 - validation / 2}
    assert diagnose(history | {"loss": np.where(T < 0.7, train, np.nan)}).verdict == "diverged"
    # A closing evaluation, and a list that is only shorter, are no breaks.
    assert diagnose(history | {"loss": [*train[:-1], np.nan]}).verdict == "good"
    assert diagnose(history | {"loss": train[3:]}).verdict == "good"


def test_validation_that_was_never_finite_or_stops_is_named():
    train, validation, _ = SHAPES["levelled"]
    assert codes(judged(train, np.full(100, np.inf))) == ["no-validation"]
    notes = judged(train, np.where(np.arange(100) < 80, validation, np.nan)).to_dict("en")["notes"]
    assert "no values after step 79" in notes[-1]["message"]


@pytest.mark.parametrize(
    ("train_factor", "validation_factor", "verdict"),
    [(50, 50, "diverged"), (50, None, "diverged"), (50, 1, "good"), (1, 50, "overfit")],
)
def test_a_blow_up_at_the_last_step_is_not_smoothed_away(train_factor, validation_factor, verdict):
    train, validation = 0.2 + FALL + 0.1 * (1 - T), 0.4 + FALL
    train[-1] *= train_factor
    validation[-1] *= validation_factor or np.nan
    assert judged(train, validation).verdict == verdict


def test_swings_that_keep_growing_have_diverged():
    swings = 1 + 3 * T[::3] * (np.arange(34) % 2)
    assert judged(swings, swings).verdict == "diverged"


def test_what_is_missing_is_said():
    assert codes(diagnose({"loss": FALL})) == codes(judged(FALL, [None] * 100)) == ["no-validation"]
    result = judged([3, 2, 1], [3, 2, 4])
    assert (result.verdict, result.best_step, codes(result)) == ("unknown", None, ["too-few"])
    alone = diagnose({"val_loss": SHAPES["overfit"][1]})
    assert (alone.verdict, codes(alone)[-1]) == ("overfit", "no-training")


VALUES = st.lists(st.none() | st.floats() | st.floats(0, 2) | st.integers(0, 5), max_size=25)


@settings(max_examples=100)
@given(
    st.dictionaries(
        st.sampled_from(["step", "epoch", "loss", "val_loss", "val_acc", "train", "valid_0 x", "valid_1 x"]),
        VALUES,
    )
)
def test_any_numbers_give_strict_json_or_a_clear_error(history):
    try:
        result = diagnose(history)
    except InputError:
        return
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["advice"]
    assert result._describe().answer


def test_the_gain_of_a_rising_accuracy_is_that_of_its_error():
    accuracy = 1 - 0.1 * 0.98 ** np.arange(51)  # The last ten steps cut the error by 1 - 0.98 ** 10.
    said = diagnose({"accuracy": accuracy, "val_accuracy": accuracy}).to_dict()["advice"][0]
    assert "the error fell by 18.3%" in said["message"]


@pytest.mark.parametrize(
    ("accuracy", "verdict", "evidence"),
    [
        (0.96 - 0.7 * np.exp(-4 * T), "good", "nearly-levelled"),
        (0.96 - 0.7 * np.exp(-2 * T), "underfit", "still-improving"),
    ],
)
def test_a_score_that_has_made_nearly_all_its_climb_is_good(accuracy, verdict, evidence):
    result = judged(accuracy + 0.02, accuracy, "accuracy")
    assert (result.verdict, codes(result)[0]) == (verdict, evidence)
    if verdict == "good":
        share = (accuracy[-1] - np.interp(0.8, T, accuracy)) / np.ptp(accuracy)
        assert result._result.advice[0].values["share"] == pytest.approx(share, rel=0.05)


@pytest.mark.parametrize("gain", [0.06, 0.09])
@pytest.mark.parametrize("every", [1, 7])
def test_a_slow_fall_that_keeps_its_pace_has_not_levelled_off(gain, every):
    falling = 1 - gain * T[::every] ** 0.9
    assert codes(judged(falling, 1.1 * falling)) == ["still-improving", "train-longer"]


def test_a_fall_that_has_slowed_is_good_but_not_called_flat():
    slowing = 1 + np.exp(-4 * T) / 2
    assert codes(judged(slowing, slowing)) == ["slowed", "keep-or-go-on"]


@pytest.mark.parametrize("second", [0.9 - 0.4 * T, 1.1 - 0.2 * T], ids=["better", "worse"])
def test_numbered_sets_go_by_their_order(second):
    result = diagnose({"validation_0": {"logloss": 1 - 0.3 * T}, "validation_1": {"logloss": second}})
    assert result.to_dict()["train"]["column"] == "validation_0 logloss"
