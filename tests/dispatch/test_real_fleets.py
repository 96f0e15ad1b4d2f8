"""Degrees, stock and stops, in files, in the dispatcher and over JSON lines."""

import io
import json
import math

import jsonschema
import numpy as np
import pytest
from helpers import ROOT, assert_checker_agrees, job, random_delivery, van

import muster
from muster import DepotState, Dispatcher, FleetState, RobotState, TaskState
from muster.dispatch.deliveries.lines import answers, json_schema
from muster.problems.delivery.plane import on_plane

HOME, NORTH, EAST = (69.0, 18.0), (69.2, 18.0), (69.0, 18.25)  # 22 km and 10 km away
METHODS = ["nearest", "dispatch", "pretrained", "lookahead"]


def arctic(**depot):
    return {
        "world": "delivery",
        "coordinates": "latlon",
        "depots": [{"name": "port", "position": HOME} | depot],
        "robots": [{"name": "van", "position": HOME, "speed": 1000, "capacity": 4}],
        "tasks": [{"name": "north", "position": NORTH, "amount": 4}, {"name": "east", "position": EAST, "amount": 4}],
    }


def request(**changes):
    state = {name: value for name, value in arctic().items() if name != "world"} | {"time": 0}
    state["robots"][0]["load"] = 4
    return state | changes


def test_the_plane_keeps_distances_across_the_date_line():
    assert on_plane((0, -179.5), (0, 179.5)) == pytest.approx((111_195, 0), abs=1)
    assert math.dist(on_plane(NORTH, HOME), on_plane(EAST, HOME)) == pytest.approx(24_350, abs=5)


def test_degrees_are_metres_and_stops_say_what_happens():
    plan = muster.plan(arctic(), iterations=200)
    assert plan.travel_dist == pytest.approx(2 * 9962 + 22_239, abs=2)
    assert [tuple(dict(stop).values()) for stop in plan.stops["van"]] == [
        ("east", 10, 10, 14, 0, 4),
        ("port", 24, 24, 28, 4, 0),
        ("north", 51, 51, 55, 0, 4),
    ]
    with pytest.raises(muster.InputError, match=r"'port'.*\[latitude, longitude\]"):
        muster.load_scenario(arctic(position=(151, -33)))


@pytest.mark.parametrize("method", ["search", *METHODS])
def test_too_little_stock_delivers_what_it_can_and_says_so(method, capsys):
    assert muster.plan(arctic(stock=1.5), method, iterations=200).sent_percentage == pytest.approx(100 * 5.5 / 8)
    assert "2.5 short" in capsys.readouterr().err


def test_simulator_checker_and_stops_agree_on_stock():
    scenarios, random = [], np.random.default_rng(0)
    for seed in range(60):
        data = random_delivery(seed).model_dump()
        scenarios.append(
            muster.load_scenario(
                data | {"depots": [each | {"stock": random.choice([0, 0.5, 3])} for each in data["depots"]]}
            )
        )
    evaluation = muster.evaluate(["random", "dispatch"], scenarios=scenarios, save_plans=True)
    assert_checker_agrees(scenarios, evaluation)
    for scenario, plan in zip(scenarios, evaluation.results[0].plans):
        stops = [stop for own in plan.stops.values() for stop in own]
        assert sum(stop.unloaded for stop in stops) == pytest.approx(
            plan.sent_percentage / 100 * sum(task.amount for task in scenario.tasks)
        )
        for depot in scenario.depots:
            assert sum(stop.loaded for stop in stops if stop.place == depot.name) <= depot.stock + 1e-9


@pytest.mark.parametrize("method", METHODS)
def test_a_robot_at_an_empty_depot_is_sent_to_another(method):
    van = RobotState(name="van", position=(0, 0), speed=1, capacity=9, load=0)
    depots = [DepotState(name="near", position=(0, 0), stock=2), DepotState(name="far", position=(30, 0))]
    state = FleetState(time=0, robots=[van], tasks=[TaskState(name="site", position=(0, 9), amount=20)], depots=depots)
    dispatcher, van.target = Dispatcher(method), "near"
    dispatcher.decide(state)
    state.time, depots[0].stock = 1, 0
    assert dispatcher.decide(state) == {"van": "far"}
    assert dispatcher.unservable == {"near": "its stock is used up"}


def test_each_line_gets_an_answer_and_a_bad_one_an_error():
    bad = [b"{", b"[1]", b"\xff", b"[" * 100_000, json.dumps(request(id=7, robots=[{"nme": "van"}])).encode()]
    lines = [*bad, b"", json.dumps(request(id="a")).encode(), json.dumps(request(decide=["van"], time=1)).encode()]
    found = [json.loads(line) for line in answers(Dispatcher("nearest"), io.BytesIO(b"\n".join(lines)))]
    assert [list(answer) for answer in found[:5]] == [["error"]] * 4 + [["id", "error"]]
    assert found[5:] == [
        {"id": "a", "targets": {"van": "east"}, "unservable": {}},
        {"targets": {"van": "east"}, "unservable": {}},
    ]


def test_the_published_schema_is_that_of_the_command(cli, monkeypatch):
    schema = json.loads((ROOT / "docs" / "reference" / "dispatch.schema.json").read_text())
    assert schema == json_schema() == json.loads(cli("dispatch", "--schema")[1])
    line = json.dumps(request())
    jsonschema.validate(json.loads(line), schema)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(line.encode())))
    status, said = cli("dispatch", "--method", "lookahead", "--seconds", 30)
    answer = json.loads(said.splitlines()[0])
    assert (status, answer["targets"]) == (0, {"van": "east"})
    jsonschema.validate(answer, schema | {"$ref": "#/$defs/Answer"})


def test_a_rule_gives_work_to_a_robot_that_has_left_its_task_without_a_word():
    tasks = [job("a", 5, 100, prize=500), job("b", 9, prize=500, release=105)]
    live = muster.LiveDay({"world": "schedule", "robots": [van()], "tasks": tasks}, method="auction")
    live.update(5, [{"event": "started", "task": "a", "robot": "van"}])
    assert live.update(110)["next"]["van"] is None
    assert live.update(111, [{"event": "at", "robot": "van", "position": [30, 0]}])["next"]["van"]["task"] == "b"


def test_a_rule_names_the_team():
    robots = [van(name, skills={"lift": 1}) for name in "ab"]
    day = {"world": "schedule", "robots": robots, "tasks": [job("heavy", 5, needs={"lift": 2}, prize=500)]}
    stops = muster.LiveDay(day, method="auction").update(0)["next"]
    assert [list(stop["team"]) for stop in stops.values()] == [["a", "b"], ["a", "b"]]
