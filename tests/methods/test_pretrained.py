"""Quick checks that the shipped weights still fit the features. `docs/results.md` has the full figures."""

import json

import pytest
from helpers import ROOT, STANDARD

import muster


def ratio(baseline, **scenarios):
    evaluation = muster.evaluate(["pretrained", baseline], **scenarios)
    own, other = (result.mean(evaluation.metric) for result in evaluation.results)
    return own / other


def test_each_pretrained_policy_beats_its_worlds_best_rule():
    assert ratio("dispatch", scenarios=STANDARD, eval_episodes=48) < 0.92
    assert ratio("dispatch", world="schedule", eval_episodes=48) < 0.95
    assert ratio("auction", world="schedule", family="live-day", eval_episodes=128) < 0.97
    assert ratio("pcfa-repaired", world="grid", family="mixed", eval_episodes=16) > 1.5


def test_units_and_skill_names_do_not_change_the_delivery_policys_result():
    originals = [json.loads(path.read_text()) for path in sorted(STANDARD.iterdir())[:32]]
    before = muster.evaluate("pretrained", scenarios=originals).results[0].mean("makespan")
    for entry in (entry for data in originals for table in ("robots", "tasks", "depots") for entry in data[table]):
        entry["position"] = [1000 * axis for axis in entry["position"]]
        entry |= {"speed": 1000 * entry["speed"]} if "speed" in entry else {}
        for field in entry.keys() & {"skills", "needs"}:
            entry[field] = {skill[::-1]: level for skill, level in entry[field].items()}
    assert muster.evaluate("pretrained", scenarios=originals).results[0].mean("makespan") == pytest.approx(
        before, rel=0.01
    )


def test_units_and_skill_names_do_not_change_the_day_policys_result():
    days = [json.loads(path.read_text()) for path in sorted((ROOT / "data" / "schedule" / "live").iterdir())]
    before = muster.evaluate("pretrained", scenarios=days).results[0].mean("cost")
    for entry in (entry for day in days for table in ("robots", "tasks") for entry in day[table]):
        entry["position"] = [1024 * axis for axis in entry["position"]]
        entry |= {field: 1024 * entry[field] for field in entry.keys() & {"speed", "prize"}}
        for field in entry.keys() & {"skills", "needs"}:
            entry[field] = {skill[::-1]: level for skill, level in entry[field].items()}
    after = muster.evaluate("pretrained", scenarios=days).results[0].mean("cost")
    assert after == pytest.approx(1024 * before, rel=0.01)
