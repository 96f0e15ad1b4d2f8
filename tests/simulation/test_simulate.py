"""The simulated fleet: it does what its settings say, and its judge can fail."""

import pytest
from helpers import CASES, ROOT, job, van

import muster
from muster.runs.shipped import shipped

DAY = {"world": "schedule", "objective": {"travel": 1, "lateness": 1}, "robots": [van()]}
DAY["tasks"] = [job("a", 10, 20), job("b", 30, 10, due=50, after=["a"]), job("c", 35, 5, known_at=55, takes=8)]


@pytest.mark.parametrize("name", ["two-loads", "reload", "heavy", "swap", "barred", "same-team", "windows", "dock"])
def test_a_fleet_that_behaves_costs_what_the_best_plan_does(name):
    scenario = CASES / "fleet" / f"{name}.yaml"
    day = muster.simulate(scenario, iterations=300, every=1000)
    assert (day.false, day.stuck, day.unassigned) == ([], [], {})
    plan = muster.plan(scenario, iterations=500)
    assert day.done.keys() == plan.starts().keys()
    if name != "swap":  # that robot swaps once more when it is idle
        assert day.metrics["cost"] == pytest.approx(plan.cost)


def test_it_plays_the_hidden_future_and_overruns():
    assert muster.simulate(DAY, iterations=20).done == pytest.approx({"a": 10, "b": 50, "c": 65})
    day = muster.simulate(DAY, iterations=20, overrun=1.5)
    assert (day.done, day.late, day.metrics["cost"]) == (
        pytest.approx({"a": 10, "b": 60, "c": 80}),
        pytest.approx({"b": 10}),
        pytest.approx(80),
    )


def test_a_seed_gives_one_day_and_the_radio_misbehaves():
    def lines(seed):
        seen = []
        settings = {
            "lost": 0.2,
            "late": 0.3,
            "repeated": 0.3,
            "breakdowns": 2,
            "restarts": 0.1,
            "pace": 1.2,
            "seed": seed,
        }
        day = muster.simulate(DAY, iterations=5, every=4, watch=lambda line, _: seen.append(line), **settings)
        assert (len(day.done), day.false, day.stuck, day.restarts > 0) == (3, [], [], True)
        return seen

    first = lines(1)
    assert first == lines(1) != lines(2)
    ids = [event["id"] for line in first for event in line["events"]]
    assert len(set(ids)) < len(ids)
    assert any(event["time"] < line["time"] for line in first for event in line["events"])


def tampered(change):
    live = muster.LiveDay(DAY | {"tasks": DAY["tasks"][:2]}, iterations=5)
    return muster.simulate(DAY, dispatcher=lambda line: change(live.answer(line)))


def test_a_dispatcher_that_forgets_work_leaves_it_stuck():
    day = tampered(lambda answer: answer | {"next": {"van": None}})
    assert day.stuck == [f"task {name!r} is neither done nor unassigned" for name in "abc"]


def test_one_that_lies_is_found_out():
    day = tampered(lambda answer: answer | {"unassigned": {"a": "no reason"}, "robots": {"van": {"status": "idle"}}})
    assert day.false[:2] == [
        "at 10, 'a' has begun, but is said to be left out: no reason",
        "at 10, 'van' is working, but is said to be idle",
    ]


@pytest.mark.parametrize(
    ("lie", "verdict"),
    [
        (lambda _: {"error": "no"}, "the line was refused: no"),
        (lambda _: {"rejected": [{"reason": "no"}]}, "a true report was rejected: no"),
        (lambda answer: {"time": answer["time"] + 1}, "the answer is for the time"),
        (lambda answer: {"next": {"van": stop_at("a", answer)}}, "'van' is sent to 'a', which has begun"),
        (lambda answer: {"next": {"van": stop_at("c", answer)}}, "'van' is sent to 'c', which nobody knows of yet"),
    ],
)
def test_each_sort_of_false_answer_is_found_out(lie, verdict):
    day = tampered(lambda answer: answer | lie(answer) if answer["time"] == 10 else answer)
    assert verdict in day.false[0]


def stop_at(task, answer):
    return {"task": task, "position": [35, 0], "team": [], "leave": answer["time"], "start": 60}


def test_a_policy_that_builds_routes_runs_a_day_around_what_cannot_be_done():
    weld = [job("weld", 5, needs={"weld": 1}), job("paint", 6, after=["weld"])]
    welder = van("welder", skills={"weld": 1})
    day = {
        "world": "schedule",
        "robots": [van(), welder],
        "tasks": [*DAY["tasks"][:1], job("b", 30, after=["a"]), *weld],
    }
    live = muster.LiveDay(day, method=shipped("schedule"))
    answer = live.answer({"time": 0, "events": [{"event": "out", "robot": "welder"}]})
    assert (answer["next"]["van"]["task"], answer["unassigned"].keys()) == ("a", {"weld", "paint"})
    played = muster.simulate(day, method=shipped("schedule"))
    assert (played.done.keys(), played.false, played.stuck) == ({"a", "b", "weld", "paint"}, [], [])


def test_one_that_sends_a_robot_to_and_fro_is_stopped():
    def to_and_fro(answer):
        x = 9 * (answer["robots"]["van"]["position"][0] < 1)
        return answer | {"next": {"van": {"park": "x", "position": [x, 0], "leave": answer["time"], "start": 0}}}

    assert "got nothing done" in tampered(to_and_fro).stuck[0]


def test_the_command_says_how_the_day_went(cli, tmp_path):
    factory = ROOT / "examples" / "factory" / "scenario.yaml"
    status, said = cli(
        "simulate",
        factory,
        "--iterations",
        20,
        "--drain",
        1.1,
        "--every",
        "10 min",
        "--gap",
        "2 min",
        "--log",
        tmp_path / "log.jsonl",
    )
    assert status == 0
    assert all(words in said for words in ("Done:    55 tasks", "False:   nothing", "Stuck:   nothing"))
    assert "exists" in cli("simulate", factory, "--log", tmp_path / "log.jsonl")[1]
    assert "lost: found 1.5" in cli("simulate", factory, "--lost", 1.5)[1]
