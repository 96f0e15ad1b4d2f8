"""What 61c94e0 stored of days under way opens whole: logs, journals, replans, fleet plans, and policies for days."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT

import muster

RELEASE = ROOT / "tests" / "released" / "61c94e0"
RESULTS = json.loads((RELEASE / "results.json").read_text())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "stored"))


def history(plan):
    entries = ((robot, entry) for robot, route in plan.routes.items() for entry in route)
    return sorted((robot, entry.key, round(entry.start, 6)) for robot, entry in entries if entry.start < plan.now)


def stored(name):
    return muster.SchedulePlan(**json.loads(Path(name).with_suffix(".json").read_text()))


@pytest.mark.parametrize("plan", RESULTS["plans"])
def test_a_plan_has_its_metrics_and_can_be_shown(plan):
    expected = RESULTS["plans"][plan]
    verdict = muster.check(expected["scenario"], plan)
    assert (verdict.problems, list(verdict.warnings)) == ((), expected["warnings"])
    assert dict(verdict.metrics) == pytest.approx(expected["metrics"] | {"overtime": 0})
    assert "<svg" in muster.show(expected["scenario"], plan, output="replay.html").read_text()


@pytest.mark.parametrize("log", [None, []], ids=["played", "logged"])
@pytest.mark.parametrize(
    "plan", [name for name in RESULTS["plans"] if stored(RELEASE / name).now and "played" not in name]
)
def test_a_replan_can_be_replanned_and_keeps_its_history(plan, log):
    new = muster.plan(RESULTS["plans"][plan]["scenario"], start=plan, events=log, now=None, iterations=0)
    assert set(history(new)) >= set(history(stored(plan))) != set()
    # A log is not expected to name each break, so an idle crew is taken to have had its own.
    gained = {sort for _, (sort, _), _ in set(history(new)) - set(history(stored(plan)))}
    assert gained <= (set() if log is None else {"break"})
    assert new.teams().items() >= stored(plan).teams().items()


@pytest.mark.parametrize(
    ("old", "new", "log"),
    [
        ("morning", "later", "scenarios/field-service/events.csv"),
        ("morning", "later", "logs/field-service.xlsx"),
        ("later", "later", "scenarios/field-service/events.csv"),
        ("yard", "yard-at-110", "logs/yard.jsonl"),
        ("yard-at-110", "yard-at-110", "logs/yard.jsonl"),
    ],
)
def test_a_log_gives_the_history_that_it_gave(old, new, log):
    expected, scenario = stored(f"plans/{new}"), RESULTS["plans"][f"plans/{new}.json"]["scenario"]
    now = expected.now if "yard" in new else None
    plan = muster.plan(scenario, start=f"plans/{old}.json", events=log, now=now, iterations=10)
    assert (history(plan), plan.withdrawn) == (history(expected), ())


@pytest.mark.parametrize("journal", RESULTS["journals"])
def test_a_journal_is_resumed_where_it_was_left(journal):
    recorded, note = RESULTS["journals"][journal], json.loads(Path(f"{journal}.next").read_text())
    logged = Path(journal).read_text()
    assert muster.plan(recorded["scenario"], events=journal, iterations=5).now is not None
    for _ in range(2):  # the second time from today's format
        with muster.LiveDay(recorded["scenario"], log=journal, **recorded["options"]) as live:
            answer = live.update()
        assert answer["time"] == recorded["answer"]["time"]
        for name, was in note["whereabouts"].items():
            view = answer["robots"][name]
            assert view["position"] == pytest.approx(was["place"][1])
            assert view["charge"] == pytest.approx(was.get("charge"))
            assert view["goods"] == [*was.get("cargo", {}).get("picked", ())]
        assert Path(journal).read_text() == logged
    if "method" in recorded["options"]:
        assert [stop and stop.get("task") for stop in answer["next"].values()] == [
            stop and stop.get("task") for stop in recorded["answer"]["next"].values()
        ]


@pytest.mark.parametrize("policy", RESULTS["policies"])
def test_a_policy_for_days_decides_as_it_did(policy):
    episodes = muster.evaluate(policy, scenarios="scenarios/days").results[0].episodes
    for metric, values in RESULTS["policies"][policy].items():
        assert episodes[metric] == pytest.approx(values), metric


def test_a_live_day_keeps_its_arguments():
    assert set(RESULTS["arguments"]) <= inspect.signature(muster.LiveDay).parameters.keys()
