"""Each command is stopped long before its budget ends. How soon is measured in `benchmarks/limits.py`."""

import json
import os
import signal
import subprocess
import sys

import pytest

import muster
from muster.interruption import own_signal_handlers


@pytest.fixture
def scenario(tmp_path):
    [drawn] = muster.generate("schedule", count=1, output=tmp_path / "scenarios")
    muster.plan(drawn, iterations=1)  # compiles
    return tmp_path / "scenarios" / f"{drawn.name}.json"


def signalled(command, sent, tmp_path):
    """Sends the signal once the command is planning, and gives its exit status and what it printed."""
    hasty = "import muster.progress; muster.progress.SECONDS_BETWEEN_LINES = 0.2"
    (tmp_path / "main.py").write_text(f"{hasty}\n{command}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, tmp_path / "main.py"], text=True, **pipes) as process:
        try:
            next(line for line in process.stderr if "%" in line)
            process.send_signal(sent)
            printed = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    return process.returncode, printed


def command_line(*tokens):
    return f"import sys, muster.cli.app; sys.argv[1:] = {[*map(str, tokens)]}; muster.cli.app.main()"


@pytest.mark.parametrize("method", ["search", "exact"])
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 130)])
def test_a_stopped_planner_writes_its_best_plan_so_far(sent, status, method, scenario, tmp_path):
    output = tmp_path / "plan.json"
    command = command_line("plan", scenario, "--method", method, "--seconds", 600, "--output", output)
    assert signalled(command, sent, tmp_path)[0] == status
    assert muster.check(scenario, output).metrics["makespan"] == json.loads(output.read_text())["makespan"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_evaluation_does_not_pass_for_complete(sent, scenario, tmp_path):
    output = tmp_path / "results"
    command = command_line("evaluate", "search", "--scenarios", scenario, "--seconds", 600, "--output", output)
    assert (signalled(command, sent, tmp_path)[0], (output / "summary.json").exists()) == (130, False)


def test_ctrl_c_ends_an_evaluation_of_rules(tmp_path):
    flags = "--world", "delivery", "--eval-episodes", 2000, "--batch-size", 2, "--reconfiguration", "every_step"
    assert signalled(command_line("evaluate", "random", *flags, "--env.limit", 999), signal.SIGINT, tmp_path)[0] == 130


def test_a_host_program_hears_of_sigterm(scenario, tmp_path):
    host = "import signal, sys; signal.signal(signal.SIGTERM, lambda *_: sys.exit(print('heard') or 7))"
    command = f"{host}\nmuster.plan({str(scenario)!r}, seconds=600)"
    assert signalled(command, signal.SIGTERM, tmp_path) == (7, "heard\n")


def test_a_second_signal_on_the_way_out_prints_no_traceback():
    program = """
import os, signal, sys, threading, time
from muster.interruption import run_as_program

def still_at_work():
    time.sleep(0.3)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.3)

sys.exit(run_as_program(lambda: threading.Thread(target=still_at_work).start() or 130))
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (130, "")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_no_broken_rule_and_the_plan_is_saved(scenario, tmp_path, unbuffered):
    command = command_line("plan", scenario, "--iterations", 1, "--output", tmp_path / "plan.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with subprocess.Popen([sys.executable, "-c", command], text=True, env=environment, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 3)
    assert muster.check(scenario, tmp_path / "plan.json").valid


def test_a_library_cannot_keep_its_own_signal_handlers():
    before = signal.getsignal(signal.SIGTERM)
    with own_signal_handlers():
        signal.signal(signal.SIGTERM, lambda *_: None)  # as `ray.init` does
    assert signal.getsignal(signal.SIGTERM) is before
