"""The two promises: what a release stored opens and gives its results, and what it exported is still there."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
from helpers import RELEASE

import muster

RESULTS = json.loads((RELEASE / "results.json").read_text())


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Works in a copy of what the release stored."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "stored"))


def assert_plays_as_it_did(method, expected, **where):
    episodes = muster.evaluate(method, eval_episodes=3, **where).results[0].episodes
    for metric, values in expected.items():
        assert episodes[metric] == pytest.approx(values), metric


@pytest.mark.parametrize("name", RESULTS["runs"])
def test_a_stored_policy_decides_as_it_did(name):
    run = muster.Run(RELEASE / "runs" / name)
    assert_plays_as_it_did(run, RESULTS["runs"][name], config=run.config)


@pytest.mark.parametrize("world", RESULTS["pretrained"])
def test_a_policy_that_was_shipped_decides_as_it_did_on_stored_scenarios(world):
    replaced = RELEASE / "pretrained" / f"{world}.safetensors"
    policy = replaced if replaced.exists() else "pretrained"
    assert_plays_as_it_did(policy, RESULTS["pretrained"][world], scenarios=RELEASE / "scenarios" / world)


@pytest.mark.parametrize("name", RESULTS["unfinished"])
def test_an_unfinished_run_resumes_as_it_would_have(name, stored):
    run = (muster.league if name == "league" else muster.train)(resume=f"unfinished/{name}")
    for line, expected in zip(run.metrics, RESULTS["unfinished"][name], strict=True):
        del expected["seconds"]
        assert {key: line[key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("plan", RESULTS["plans"])
def test_a_stored_plan_has_its_metrics_and_can_be_shown(plan, tmp_path):
    scenario, expected = RELEASE / RESULTS["plans"][plan]["scenario"], RESULTS["plans"][plan]["metrics"]
    verdict = muster.check(scenario, RELEASE / plan)
    assert (verdict.problems, verdict.warnings) == ((), ())
    assert {name: verdict.metrics[name] for name in expected} == pytest.approx(expected)
    assert "<svg" in muster.show(scenario, RELEASE / plan, output=tmp_path / "replay.html").read_text()


def test_a_stored_study_resumes_and_leaves_its_finished_run_alone(stored):
    [finished] = Path("study").glob("cells/*/*/result.json")
    written = finished.stat().st_mtime_ns
    study = muster.study("study.yaml", output="study")
    assert {cell.label: cell.mean("makespan") for cell in study.cells} == pytest.approx(RESULTS["study"])
    assert finished.stat().st_mtime_ns == written


@pytest.mark.parametrize("name", RESULTS["arguments"])
def test_a_public_name_keeps_its_arguments_and_members(name):
    found = getattr(muster, name)
    assert set(RESULTS["arguments"][name]) <= inspect.signature(found).parameters.keys()
    assert set(RESULTS["members"].get(name, ())) <= set(dir(found))
