"""The two promises: what each release stored opens and gives its results, and its functions keep their arguments."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
from helpers import RELEASES

import muster

RESULTS = {release: json.loads((release / "results.json").read_text()) for release in RELEASES}


def recorded(section):
    """Each release's folder, with each name and result in this section."""
    return [
        pytest.param(release, name, expected, id=f"{release.name}-{name}")
        for release, results in RESULTS.items()
        for name, expected in results[section].items()
    ]


@pytest.fixture
def in_a_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "stored"))


def assert_plays_as_it_did(method, expected, **where):
    episodes = muster.evaluate(method, eval_episodes=3, **where).results[0].episodes
    for metric, values in expected.items():
        assert episodes[metric] == pytest.approx(values), metric


@pytest.mark.parametrize(("release", "name", "expected"), recorded("runs"))
def test_a_stored_policy_decides_as_it_did(release, name, expected):
    run = muster.Run(release / "runs" / name)
    assert_plays_as_it_did(run, expected, config=run.config)


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_a_stored_network_of_ones_own_decides_as_it_did_though_its_file_has_moved(release):
    where = {"scenarios": release / "scenarios" / "delivery", "policy": f"{release / 'own_policy.py'}:Pointer"}
    assert_plays_as_it_did(release / "own-network", RESULTS[release]["own network"], **where)


@pytest.mark.parametrize(("release", "world", "expected"), recorded("pretrained"))
def test_a_policy_that_was_shipped_decides_as_it_did_on_stored_scenarios(release, world, expected):
    replaced = release / "pretrained" / f"{world}.safetensors"
    policy = replaced if replaced.exists() else "pretrained"
    assert_plays_as_it_did(policy, expected, scenarios=release / "scenarios" / world)


@pytest.mark.parametrize(("release", "name", "log"), recorded("unfinished"))
def test_an_unfinished_run_resumes_as_it_would_have(release, name, log, in_a_copy):
    run = (muster.league if name == "league" else muster.train)(resume=f"unfinished/{name}")
    for line, expected in zip(run.metrics, log, strict=True):
        del expected["seconds"]
        # It is 1 less a ratio, and the ratio's last digits differ between processors, under the release too.
        explained = expected.pop("explained_variance", 0)
        assert 1 - line.get("explained_variance", 0) == pytest.approx(1 - explained, rel=2e-3)
        assert {key: line[key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("release", "plan", "expected"), recorded("plans"))
def test_a_stored_plan_has_its_metrics_and_can_be_shown(release, plan, expected, tmp_path):
    scenario, metrics = release / expected["scenario"], expected["metrics"]
    verdict = muster.check(scenario, release / plan)
    assert (verdict.problems, verdict.warnings) == ((), ())
    assert {name: verdict.metrics[name] for name in metrics} == pytest.approx(metrics)
    assert "<svg" in muster.show(scenario, release / plan, output=tmp_path / "replay.html").read_text()


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_a_stored_replan_can_be_replanned_and_keeps_its_history(release, suffix):
    scenario, old = release / "scenarios" / "field-service" / "at-11.yaml", release / "plans" / "at-11.json"
    new = muster.plan(scenario, start=old.with_suffix(suffix), now="11:00", iterations=10)

    def history(routes):
        visits = ((robot, entry) for robot, route in routes.items() for entry in route if "task" in entry)
        return {(robot, visit["task"], visit["start"]) for robot, visit in visits if visit["start"] < 660}

    assert history(new.model_dump()["routes"]) == history(json.loads(old.read_text())["routes"]) != set()


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_stored_study_resumes_and_leaves_its_finished_run_alone(release, in_a_copy):
    [finished] = Path("study").glob("cells/*/*/result.json")
    written = finished.stat().st_mtime_ns
    study = muster.study("study.yaml", output="study")
    assert {cell.label: cell.mean("makespan") for cell in study.cells} == pytest.approx(RESULTS[release]["study"])
    assert finished.stat().st_mtime_ns == written
    if not (release / "study" / ".muster-files").exists():
        assert Path("study/earlier-reports/table.tex").read_bytes() == (release / "study" / "table.tex").read_bytes()


@pytest.mark.parametrize(("release", "name", "arguments"), recorded("arguments"))
def test_a_public_function_keeps_its_arguments(release, name, arguments):
    assert set(arguments) <= inspect.signature(getattr(muster, name)).parameters.keys()
