import json
import os
import subprocess
import sys

import pytest
from helpers import MUSTER, RELEASES, ROOT, brief, flags, job, van

import muster

EXAMPLE = ROOT / "examples" / "flood-relief" / "scenario.yaml"
PLAN, SCENARIO = next(
    (plan, about["scenario"]) for plan, about in json.loads((RELEASES[0] / "results.json").read_text())["plans"].items()
)


def test_train_plan_and_check(cli, tmp_path):
    run, plan = tmp_path / "run", tmp_path / "plan.json"
    assert cli("train", "--output", run, *flags(brief()), "--mappo.learning-rate=1e-3", "--network.members")[0] == 0
    config = muster.Run(run).config
    assert (config.mappo.learning_rate, config.network.members, config.env["robots"]) == (1e-3, True, 4)
    assert cli("plan", EXAMPLE, "--method", run, "--output", plan)[0] == 0
    status, said = cli("check", EXAMPLE, plan)
    assert (status, f"makespan: {json.loads(plan.read_text())['makespan']}" in said) == (0, True)
    status, said = cli(
        "evaluate", run, "dispatch", "--config", run / "config.yaml", "--checkpoints", 2, "--output", tmp_path / "out"
    )
    assert (status, "run@2 - dispatch" in said) == (0, True)


def test_exit_statuses_of_check(cli, tmp_path):
    plan = tmp_path / "plan.csv"
    for rows, status, words in [
        ("", 0, "success: 0"),
        ("0,scout-1,clinic", 1, "before its release"),
        ("x,scout-1,weir", 2, "line 2"),
    ]:
        plan.write_text(f"step,robot,target\n{rows}")
        result = cli("check", EXAMPLE, plan)
        assert (result[0], words in result[1]) == (status, True)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("train --world delivery --output OUT --robots 4", "did you mean 'env.robots'"),
        ("train --world delivery --output OUT --mappo.epoch 4", "did you mean 'epochs'"),
        ("train --world delivery --output OUT --minuts 4", "did you mean --minutes"),
        ("train --world delivery --output OUT --minutes nan", "minutes"),
        ("train --world delivery --output OUT --minutes 1 --updates 1", "not both"),
        ("train --world delivery --output OUT --network.fusion gated", "belongs to gat"),
        ("train --world delivery --output OUT --device tpu", "accepted: cpu"),
        ("train --world schedule --output OUT --reconfiguration learned", "schedule world"),
        ("train --resume OUT", "not a run folder"),
        ("evaluate exact --world delivery --output OUT", "random, nearest, dispatch"),
        ("evaluate random --world delivery --eval-episodes 0 --output OUT", "eval_episodes"),
        ("evaluate random --output OUT", "--world"),
        ("generate --world schedule --family sa-bt-9-9-9 --count 1 --output OUT", "species"),
        ("plan missing.yaml", "missing.yaml"),
        ("replan", "replan"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, tmp_path, line, complaint):
    status, said = cli(*line.replace("OUT", str(tmp_path / "out")).split())
    assert (status, complaint in said) == (2, True), said
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_without_force(cli, tmp_path):
    output = tmp_path / "plan.json"
    output.write_text("mine")
    command = "plan", EXAMPLE, "--method", "nearest", "--output", output
    assert (cli(*command)[0], output.read_text()) == (2, "mine")
    assert (cli(*command, "--force")[0], muster.check(EXAMPLE, output).valid) == (0, True)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("train --help", {"torch", "numba"}),
        (f"check {RELEASES[0]}/{SCENARIO} {RELEASES[0]}/{PLAN}", {"torch", "numba"}),
        (f"show {RELEASES[0]}/{SCENARIO} {RELEASES[0]}/{PLAN} --output replay.html", {"torch", "numba"}),
        ("evaluate dispatch --world delivery", {"torch"}),
        ("evaluate search --world schedule --iterations 1", {"torch"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(line, unwanted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = f"import sys; from muster.cli.app import run; assert not run({line.split()}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "muster.cli.app" in modules
    assert not unwanted & set(modules)


def test_every_public_name_resolves():
    assert [getattr(muster, name).__name__ for name in muster.__all__] == muster.__all__


def test_a_pipe_that_lacks_a_letter_gets_it_spelt_out(tmp_path):
    van = {"name": "Łódź", "position": [0, 0], "speed": 1}
    day = {"world": "schedule", "robots": [van], "tasks": [{"name": "a", "position": [1, 0], "duration": 1}]}
    (tmp_path / "day.json").write_text(json.dumps(day))
    for command in (["plan", tmp_path / "day.json", "--method", "nearest"], ["plan", "--help"]):
        done = subprocess.run([*MUSTER, *command], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
        assert (done.returncode, b"Traceback" in done.stderr) == (0, False)
        assert "--help" in command or "\\u0141ód\\u017a".encode("cp1252") in done.stdout


def test_the_summary_names_a_required_task_that_is_left_out_before_the_optional_ones(cli, tmp_path):
    tasks = [job(f"extra-{number}", 100, prize=1) for number in range(12)] + [job("urgent", 100, latest_start=5)]
    (tmp_path / "day.json").write_text(json.dumps({"world": "schedule", "robots": [van()], "tasks": tasks}))
    said = cli("plan", tmp_path / "day.json", "--iterations", 5, "--output", tmp_path / "plan.json")[1]
    assert said.index("left out urgent") < said.index("left out extra")
