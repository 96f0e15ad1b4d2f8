"""A comparison says no more than its figures can show."""

import json
import time

from helpers import SMALL, brief

import muster
from muster.report.comparison import report_of


def test_a_method_that_mostly_hits_the_limit_gets_no_p_value(tmp_path):
    done = muster.evaluate(["random", "dispatch", "pretrained"], world="delivery", eval_episodes=8, output=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [each["p_value"] is None for each in summary["comparisons"]] == [True, True, False]
    assert [each.get("mostly_at_limit") for each in summary["results"]] == [True, None, None]
    sent = done.results[0].mean("sent_percentage")
    assert f"| random | at the limit in 100%; {sent:.0f}% of goods sent" in (tmp_path / "table.md").read_text()


def test_a_shorter_makespan_does_not_win_by_leaving_work_undone():
    """With the limit, `search` leaves the far task out. The rule does it late, and so finishes fewer in time."""
    van = {"name": "van", "position": [0, 0], "speed": 1}
    tasks = [
        {"name": name, "position": [x, 0], "duration": length}
        for name, x, length in [("a", 1, 9), ("b", 2, 1), ("c", 3, 1)]
    ]
    days = [
        {"world": "schedule", "name": f"s{n}", "robots": [van], "tasks": tasks, "limit": limit}
        for n, limit in enumerate([10, 99, 99])
    ]
    done = muster.evaluate(["nearest", "search"], scenarios=days, iterations=50)
    [pair] = done.comparisons
    assert (pair.caveat, pair.wins, pair.ties, pair.losses) == ("different work undone", 0, 2, 1)
    assert "search does the most work" in report_of(done, {}).findings


def test_seconds_leave_out_what_only_the_first_call_takes():
    calls = []

    def choose(world, turn):
        time.sleep(0 if calls else 0.2)  # as compiling would
        calls.append(time.perf_counter())
        return turn.observation.legal.argmax(1)

    done = muster.evaluate(muster.Rule("slow", choose), world="delivery", eval_episodes=1, **SMALL["delivery"])
    assert done.results[0].seconds < time.perf_counter() - calls[0]


def test_a_run_that_only_gets_worse_has_its_starting_weights_as_its_best(tmp_path):
    settings = {name: value for name, value in brief(world="schedule").items() if not name.startswith("network.")}
    wrecking = {"family": "sa-bt-15-5-20", "init_from": "pretrained", "mappo.learning_rate": 0.5}
    run = muster.train(settings | wrecking, output=tmp_path)
    best, shipped = muster.evaluate([run, "pretrained"], world="schedule", eval_episodes=4).results
    assert (best.loaded_step, best.mean("makespan"), run.updates) == (0, shipped.mean("makespan"), [0, 2])
    assert muster.train(resume=run, updates=3).checkpoint_path() == run.checkpoint_path(0)
