"""Runs a study and judges it. What is found is kept in a folder, one file a study."""

import json
import time
import traceback

from benchmarks.audit.claims import CLAIMS
from benchmarks.audit.trial import Trial


def claims_for(setting, wanted):
    if setting.case:
        return [name for name in wanted if name in setting.claims or name == "finishes"]
    return [name for name in wanted if not CLAIMS[name].only_in_cases]


def stored(folder, name):
    path = folder / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def judge(folder, name, setting, wanted):
    """Judges those of the `wanted` claims that the folder does not yet hold for this study."""
    about = {"name": name, "population": setting.population.name, "levels": setting.levels}
    run = stored(folder, name) or {**about, "seconds": 0.0, "figures": {}, "errors": {}}
    missing = [one for one in claims_for(setting, wanted) if one not in run["figures"]]
    if not missing:
        return
    started, trial = time.process_time(), Trial(setting)
    for one in missing:
        try:
            run["figures"][one] = CLAIMS[one].figures(trial)
        except Exception as error:  # One fault must not end a long run. `finishes` reports it.
            place = traceback.extract_tb(error.__traceback__)[-1]
            run["figures"][one] = []
            run["errors"][one] = f"{error!r} in {place.name}, line {place.lineno}"
            if "study" not in vars(trial):
                run["figures"] |= {other: [] for other in missing}
                break
    run["seconds"] += time.process_time() - started
    partial = folder / f"{name}.partial"
    partial.write_text(json.dumps(run))
    partial.replace(folder / f"{name}.json")


def figures_of(run, claim):
    if claim.name == "finishes":
        return [("", float(not run["errors"]), "; ".join(f"{k}: {v}" for k, v in run["errors"].items()))]
    return run["figures"].get(claim.name, [])
