"""Ray contacts outside addresses when it starts, so its test runs in a network namespace with only loopback."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
import scipy.stats
import yaml
from helpers import BRIEF, MUSTER, ROOT, brief, flags, last_arrays

import muster
from muster.evaluation.statistics import crossed_estimate
from muster.report.comparison import Table
from muster.runs.checkpoint import section
from muster.runs.config import given_settings, resolve
from muster.studies import cluster
from muster.studies.design import read_design
from muster.studies.jobs import JOB, RESULT, Job, Task

ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"', "sh"]
HOSTILE = "<b>50% & a_b|$</b>"


def can_isolate():
    return bool(shutil.which("unshare")) and not subprocess.run([*ISOLATED, "true"], capture_output=True).returncode


def design(folder, **fields):
    muster.generate("delivery", count=3, output=folder / "own", env={"limit": 40})
    base = brief(updates=60, validation={"times": 6}, scenarios="own")
    axes = {"variant": {"plain": {}, HOSTILE: {"network.members": True}}}
    path = folder / "small.yaml"
    content = {"base": base, "axes": axes, "seeds": [0], "evaluate": {"scenarios": "own"}, "baselines": ["nearest"]}
    path.write_text(yaml.safe_dump(content | fields, sort_keys=False))
    return path


def wait_for(find, process, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert (time.monotonic() < deadline, process.poll()) == (True, None)
        time.sleep(0.03)
    return found


def descendants(pid):
    children = [
        int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
    ]
    return [each for child in children for each in (child, *descendants(child))]


def survives_a_killed_worker(command, output, victim):
    """Kills a worker of the second run once that has a checkpoint. The first run must stay as it was."""
    with subprocess.Popen(command) as study:
        try:
            first = wait_for(lambda: list(output.glob("cells/plain/seed-0/result.json")), study)[0]
            finished = first.stat().st_mtime_ns
            wait_for(lambda: list(output.glob("cells/%3C*/seed-0/run/checkpoints/*.safetensors")), study)
            [worker] = [pid for pid in descendants(study.pid) if victim in Path(f"/proc/{pid}/cmdline").read_bytes()]
            os.kill(worker, signal.SIGKILL)
            assert study.wait(180) == 0
        finally:
            study.kill()
    assert first.stat().st_mtime_ns == finished
    summary = json.loads((output / "summary.json").read_text())
    assert ([result["method"] for result in summary["results"]], summary["failures"]) == (
        ["plain", HOSTILE, "nearest"],
        {},
    )
    for run in output.glob("cells/*/seed-0/run"):
        assert [line["update"] for line in muster.Run(run).metrics] == list(range(1, len(muster.Run(run).metrics) + 1))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker through /proc")
def test_a_local_study_survives_a_killed_worker_and_is_not_redone(tmp_path):
    path, output = design(tmp_path), tmp_path / "out"
    survives_a_killed_worker([*MUSTER, "study", path, "--output", output, "--workers", "1"], output, b"studies.worker")
    written = {file: file.stat().st_mtime_ns for file in output.glob("cells/*/*/log.txt")}
    again = muster.study(path, output=output)
    assert written == {file: file.stat().st_mtime_ns for file in written}
    direct = muster.evaluate(output / "cells/plain/seed-0/run", scenarios=tmp_path / "own").results[0]
    assert again.cells[0].episodes["travel_dist"].tolist() == [direct.episodes["travel_dist"].tolist()]
    page = (output / "report.html").read_text()
    assert ("&lt;b&gt;50%" in page, "<b>50%" in page, page.count("<polyline")) == (True, False, 4)
    assert all((output / cell.replay).exists() for cell in again.cells)
    with pytest.raises(muster.InputError, match="other settings"):
        muster.study(path, output=output, updates=5)


def test_a_study_on_ray_survives_a_killed_worker(tmp_path, monkeypatch):
    if not can_isolate():
        pytest.skip("no network namespace can be made here")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    ray, output = Path(sys.executable).with_name("ray"), tmp_path / "out"
    head = f"{ray} start --head --num-cpus 1 --node-ip-address 127.0.0.1 --port 6399 --disable-usage-stats"
    head += " --include-dashboard false --object-store-memory 100000000"
    study = f"{' '.join(MUSTER)} study {design(tmp_path)} --output {output} --ray 127.0.0.1:6399 --updates 120"
    survives_a_killed_worker([*ISOLATED, "sh", "-c", f"{head} && {study}"], output, b"ray::Host")


def test_a_users_world_travels_to_a_machine_that_lacks_its_file(tmp_path):
    source = Path(shutil.copy(ROOT / "examples" / "own_world.py", tmp_path))
    config = resolve(given_settings(BRIEF, {"world": f"{source}:Rail"}))
    task, sent = Task("rail", 0, "cell", Job(config=config, evaluate={"world": config.world, "eval_episodes": 2})), []
    (tmp_path / "cell").mkdir()
    (tmp_path / "cell" / JOB).write_text(task.job.model_dump_json())
    ray = MagicMock()
    ray.remote().options().remote = lambda *arguments: sent.append(arguments) or MagicMock()
    cluster.RemoteAttempt(ray, tmp_path, task)
    source.unlink()
    host = cluster.Host(*sent[0])
    host.attempt.wait()
    status, files = host.sync(False)
    assert (status, f"cell/{RESULT}" in files) == (0, True)


@pytest.mark.parametrize(
    ("failure", "device", "complaint"),
    [(None, "cuda", "no machine there has the 1 CPU and 1 GPU"), (RuntimeError("Version mismatch"), "cpu", "mismatch")],
)
def test_a_cluster_that_cannot_run_the_study_is_refused(failure, device, complaint, monkeypatch):
    ray = MagicMock(**{"init.side_effect": failure, "nodes.return_value": [{"Alive": True, "Resources": {"CPU": 8}}]})
    monkeypatch.setattr(cluster, "optional_import", lambda *_: ray)
    config = muster.Config(world="delivery", device=device)
    with pytest.raises(muster.InputError, match=complaint), cluster.connected("mock", config):
        pass


def test_a_failed_cell_is_reported_and_does_not_stop_the_others(cli, tmp_path):
    path = design(tmp_path, axes={"mappo.learning_rate": [0.001, 1e12]})
    status, said = cli("study", path, "--output", tmp_path / "out", "--updates", 3)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (status, "not finite" in said, len(summary["results"]), len(summary["failures"])) == (3, True, 2, 1)


def test_a_study_of_days_compares_their_cost(tmp_path):
    days = {"family": "live-day", "env": {"robots": 5, "tasks": 20}}
    base, evaluate = brief(world="schedule", updates=1) | days, days | {"eval_episodes": 2}
    study = muster.study(
        design(tmp_path, base=base, axes={"policy": ["hatt"]}, evaluate=evaluate), output=tmp_path / "out"
    )
    assert (study.metric, study.validated_by) == ("cost", "cost")


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"axes": {"updates": [1, 2]}}, "the same for every cell"),
        ({"axes": {"policy": ["hatt", "gta"]}}, "cell 'policy=gta'"),
        ({"axes": {"network.membrs": [True]}}, "did you mean 'members'"),
        ({"seeds": [1, 1]}, "once"),
        ({"seed": [1]}, "did you mean 'seeds'"),
        ({"baselines": ["pcfa"]}, "no method of the delivery world"),
        ({"axes": {name: list(range(20)) for name in "abcdefgh"}}, "accepted: 1 to 10,000"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(fields, complaint, tmp_path):
    with pytest.raises(muster.InputError, match=complaint):
        muster.study(design(tmp_path, **fields), output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "cells"),
    [("live-days", 4), ("architectures", 7), ("reconfiguration", 5), ("uncertainty", 5), ("hatt", 15)],
)
def test_the_shipped_studies_have_distinct_cells(name, cells):
    assert (
        len({config.model_dump_json() for config in read_design(ROOT / "studies" / f"{name}.yaml", {}).cells.values()})
        == cells
    )


def test_the_interval_over_seeds_and_scenarios_covers_the_truth():
    random = np.random.default_rng(0)
    draws = random.normal(size=(1000, 3, 1)) + random.normal(size=(1000, 1, 30)) + random.normal(size=(1000, 3, 30))
    assert 0.9 < np.mean([low < 0 < high for (low, high), _ in map(crossed_estimate, draws)]) < 0.99
    one_seed = scipy.stats.ttest_1samp(draws[0, 0], 0)
    interval, p_value = crossed_estimate(draws[0, :1])
    assert (*interval, p_value) == pytest.approx((*one_seed.confidence_interval(), one_seed.pvalue))


def test_names_stay_text_in_markdown_and_latex():
    table = Table("t", ["a_b"], [[HOSTILE]])
    assert table.markdown().splitlines() == ["t", "", "| a_b |", "| --- |", r"| \<b\>50% \& a_b\|\$\</b\> |"]
    assert r"\textless{}b\textgreater{}50\% \& a\_b\textbar{}\$" in table.latex()


def test_two_ranks_play_different_episodes_and_end_with_equal_weights(tmp_path):
    script = tmp_path / "spy.py"
    script.write_text(
        "import os, pathlib, sys, numpy\n"
        "from muster.cli.app import main\n"
        "from muster.training.loop import Loop\n"
        "run = Loop.run\n"
        f"own = '{tmp_path}/' + os.environ['RANK']\n"
        "Loop.run = lambda loop: run(loop) or numpy.savez(own, **loop.trainer.policy.arrays())\n"
        "try:\n"
        "    main()\n"
        "finally:  # a thread of the group that outlasts Python can abort the process\n"
        "    assert not any('gloo' in name.read_text() for name in pathlib.Path('/proc/self/task').glob('*/comm'))"
    )
    launch = [
        *ISOLATED * can_isolate(),
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
    ]
    launch += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", script, "train"]
    environment, run = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, muster.Run(tmp_path / "run")
    subprocess.run(
        [*launch, "--output", run.path, *flags(brief(updates=4, validation={"times": 2}))], env=environment, check=True
    )
    arrays, weights = last_arrays(run), [np.load(tmp_path / f"{rank}.npz") for rank in range(2)]
    assert not set(arrays["rank0/world/numbers"]) & set(arrays["rank1/world/numbers"])
    assert all((weights[0][name] == weights[1][name]).all() for name in section(arrays, "policy"))
    run.checkpoint_path(4).unlink()
    # Only the first rank finds the run where it looks.
    script.write_text(f"import os; os.chdir('{tmp_path}' if os.environ['RANK'] == '0' else '/')\n" + script.read_text())
    subprocess.run([*launch, "--resume", "run"], env=environment, check=True)
    assert all((last_arrays(run)[name] == array).all() for name, array in arrays.items())


def test_tensorboard_gets_the_metrics(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = muster.train(brief(tensorboard=True), output=tmp_path)
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("entropy")
    assert [event.value for event in logged] == pytest.approx([line["entropy"] for line in run.metrics])
