"""One run of 20 epochs of 50 batches, at its best after the 8th, with validation numbered in many ways."""

import pandas as pd
import pytest

from foldwise import diagnose

EPOCHS = range(1, 21)
BEST_STEP = 8 * 50


def training(epoch, every=25, numbered=lambda epoch, step: {"epoch": epoch, "step": step}):
    steps = range(50 * (epoch - 1) + every, 50 * epoch + 1, every)
    return [{"loss": 0.998**step, **numbered(epoch, step)} for step in steps]


def only_steps(epoch, step):
    return {"step": step}


def error(epoch):
    return 0.2 + 0.002 * (epoch - 8) ** 2


def in_time(validation, **how):
    return [line for epoch in EPOCHS for line in (*training(epoch, **how), *validation(epoch))]


def apart(validation, **how):
    trained = [line for epoch in EPOCHS for line in training(epoch, **how)]
    return trained + [line for epoch in EPOCHS for line in validation(epoch)]


def by_epoch(epoch):
    return [{"val_loss": error(epoch), "step": epoch}]


def from_zero(epoch):
    return [{"val_loss": error(epoch), "step": epoch - 1}]


def long_table(lines):
    return pd.DataFrame(lines).melt("step", var_name="tag").dropna()


LOGS = {
    "a score that names no set": in_time(lambda e: [{"accuracy/top1": 100 - 100 * error(e), "step": e}]),
    "an error that names no set": in_time(lambda e: [{"rmse": error(e), "step": 50 * e}]),
    "no epoch column": in_time(by_epoch, numbered=only_steps),
    "from zero": in_time(from_zero),
    "no counter in common": in_time(lambda e: [{"val_loss": error(e), "epoch": e}], numbered=only_steps),
    "no counter at all": in_time(lambda e: [{"mIoU": 1 - error(e)}]),
    "its own batches": in_time(lambda e: [{"val_loss": error(e), "step": 4 * e - n} for n in (1, 0)]),
    "every second epoch": in_time(lambda e: by_epoch(e) if e % 2 == 0 else []),
    "after training": apart(by_epoch),
    "after training, from zero": apart(from_zero),
    "after training, no epoch column": apart(by_epoch, numbered=only_steps),
    "sorted by step": sorted(apart(by_epoch, every=5), key=lambda line: line["step"]),
    "a row for each value": long_table(apart(by_epoch, every=5, numbered=only_steps)),
}


@pytest.mark.parametrize("log", LOGS)
def test_validation_is_put_on_trainings_clock(log):
    result = diagnose(LOGS[log]).to_dict()
    assert (result["verdict"], result["best_step"]) == ("overfit", BEST_STEP)
    assert "diagnose.validation-stops" not in [note["code"] for note in result["notes"]]


def test_training_may_be_the_one_that_counts_epochs():
    lines = in_time(
        lambda e: [{"val_loss": error(e), "step": 50 * e}], every=50, numbered=lambda e, _: {"step": e}
    )
    assert diagnose(lines).best_step == 8


def test_the_named_score_and_its_epoch():
    result = diagnose(LOGS["a score that names no set"], valid="accuracy/top1").to_dict()
    assert (result["verdict"], result["best_epoch"]) == ("overfit", 8)


def test_validation_that_is_logged_late_keeps_its_steps():
    lines = in_time(lambda e: [{"val_loss": error(e - 2), "step": 50 * (e - 2)}] if e > 2 else [])
    assert diagnose(lines).best_step == BEST_STEP


@pytest.mark.parametrize("layout", [in_time, apart])
def test_validation_that_really_stops_is_told(layout):
    result = diagnose(layout(lambda e: [{"val_loss": error(e), "step": 50 * e}] if e < 9 else [])).to_dict()
    assert [note["code"] for note in result["notes"]] == ["diagnose.validation-stops"]


def test_a_score_beside_the_loss_is_trainings():
    lines = [line | {"accuracy": 0.9} for epoch in EPOCHS for line in training(epoch)]
    assert diagnose(lines).to_dict()["validation"] is None
