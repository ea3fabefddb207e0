"""What the checks say on real tables: those with a known fault, and those that must raise no alarm.

python -m benchmarks.checks [--quiet]
"""

import argparse
import sys

import numpy as np
import pandas as pd
from sklearn import datasets

from benchmarks.measure import DATA, cpu_time, verdict
from foldwise.metrics.target import decide_target
from foldwise.selection.checks import screen
from foldwise.table import read

ALARMS = ("target-leak", "repeated-groups", "id-column")
# The file, its target, and each check's columns if it must warn, or None if it must not.
FAULTY = (
    ("tables/bike_day.csv", "cnt", {"target-leak": {"casual", "registered"}, "time-order": {"dteday"}}),
    ("chinese/beijing_air_quality.xlsx", "质量等级", {"target-leak": {"AQI"}}),
    ("tables/parkinsons_updrs.csv", "total_UPDRS", {"repeated-groups": {"subject#"}}),
    ("tables/winequality-red.csv", "quality", {"duplicate-rows": set()}),
    ("tables/mammography.csv", "7", {"duplicate-rows": None, "imbalance": {"7"}}),
    ("chinese/watermelon3_gbk.csv", "好瓜", dict.fromkeys(ALARMS)),
    ("tables/adult_5000.csv", "15", dict.fromkeys(ALARMS)),
)
HEADERLESS = ("tables/mammography.csv", "tables/adult_5000.csv")
CLEAN = ("iris", "breast_cancer", "digits", "diabetes")


def screened(table, name):
    labels = table.labels(name)
    target = decide_target(labels, name)
    features = table.frame[table.frame[name].notna()].drop(columns=name)
    return screen(features, target.encode(labels), target).checks


def tables():
    for path, target, expected in FAULTY:
        yield path, read(DATA / path, no_header=path in HEADERLESS), target, expected
    for name in CLEAN:
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        yield name, read(frame), "target", dict.fromkeys(ALARMS)


def cost(rows, columns=15):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(2)).add_prefix("v")
    table = read(frame.assign(y=frame.v0 + rng.normal(size=rows)))
    seconds, _ = cpu_time(lambda: screened(table, "y"))
    print(f"{rows:,} x {columns}: {seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quiet", action="store_true", help="leave out the warnings' words")
    quiet = parser.parse_args().quiet
    wrong = 0
    for name, table, target, expected in tables():
        seconds, checks = cpu_time(lambda table=table, target=target: screened(table, target), repeats=2)
        warnings = {check.code: check for check in checks if check.status == "warn"}
        found = {code: set(check.columns) for code, check in warnings.items()}
        missed = [code for code in expected if found.get(code) != expected[code]]
        wrong += len(missed)
        print(
            f"{name} ({seconds:.2f} s): {', '.join(warnings) or 'no warning'}",
            *(f"WRONG {code}" for code in missed),
        )
        for check in () if quiet else warnings.values():
            print(f"    {check.message.text('en')}")
    for rows in (5_000, 1_000_000):
        cost(rows)
    return verdict("Misses and false alarms", wrong, at_most=0)


if __name__ == "__main__":
    sys.exit(not main())
