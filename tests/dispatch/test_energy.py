"""Batteries, plugs and parking on a live day."""

import pytest
from helpers import CASES, ROOT, job, van

import muster

LIVE = CASES / "live"
BAY = {"name": "bay", "position": [0, 0], "rate": 1, "plugs": 1}


def cart(name, charge, x=0):
    return van(
        name,
        position=[x, 0],
        returns=False,
        battery={"capacity": 100, "charge": charge, "reserve": 10, "per_distance": 1},
    )


def live_day(*robots, tasks=(), **fields):
    day = {
        "world": "schedule",
        "objective": {"travel": 1, "lateness": 5},
        "chargers": [BAY],
        "robots": robots,
        "tasks": tasks,
    }
    return muster.LiveDay(day | fields, iterations=200)


def plugs_in(robot):
    return {"event": "started", "charge": "bay", "robot": robot}


@pytest.mark.parametrize("drain", [0.9, 1.05, 1.2])
def test_a_robot_that_drains_more_than_is_stated_charges_once_and_gets_there(drain):
    day = muster.simulate(LIVE / "thirsty" / "f.yaml", drain=drain, every=10, iterations=20)
    assert day.done["job"] < 420 or drain > 1.1
    assert (day.stuck, day.false, len(day.done)) == ([], [], 1)
    assert sum(gain < 0.1 for gain in day.gains) == 0


def test_an_idle_robot_charges(answers):
    stop = answers("idle/day.yaml", "idle/lines.jsonl")[-1]["next"]["r"]
    assert (stop["task"], stop["start"]) == ("n", 320)


def test_on_a_stream_of_jobs_replan_and_the_policy_do_as_well_as_the_auction():
    days = sorted((ROOT / "data" / "schedule" / "battery-stream").glob("*.json"))[:2]
    results = muster.evaluate(["auction", "replan", "pretrained"], scenarios=days, iterations=50, threads=1).results
    auction, *others = (result.episodes["success_rate"].mean() for result in results)
    assert min(others) >= auction - 0.04


def test_a_robot_keeps_a_charger_in_reach(answers):
    assert answers("stranded/day.yaml", "stranded/lines.jsonl")[2]["next"]["r"]["charge"] == "c"


def test_the_reserve_is_only_for_reaching_a_charger():
    live = live_day(cart("a", 25, x=20), tasks=[job("near", 21)])
    assert live.update(0)["next"]["a"]["charge"] == "bay"


def test_a_plug_is_not_free_until_its_holder_says_so(answers):
    last = answers("one-plug/day.yaml", "one-plug/lines.jsonl")[-1]
    assert (last["next"]["r-1"]["charge"], last["robots"]["r-1"]["charge"]) == ("c", 0)
    day = LIVE / "one-plug" / "day.yaml"
    for routes in ({"r-1": 0, "r-2": 20}, {"r-2": 0, "r-1": 30}):
        old = {
            name: [{"charge": "c", "start": at, "finish": at + 20 + 10 * (name == "r-2")}, "ab"[name == "r-2"]]
            for name, at in routes.items()
        }
        plan = muster.plan(
            day, start=muster.SchedulePlan(routes=old), events=day.with_name("events.csv"), iterations=100
        )
        assert (plan.routes["r-1"][0].name, plan.routes["r-1"][0].start) == ("c", 61)


def test_the_emptiest_goes_first_and_nobody_goes_for_a_sip():
    stops = live_day(cart("half", 50, 2), cart("low", 30, 5), cart("full", 95), chargers=[BAY | {"plugs": 1}]).update(
        0
    )["next"]
    assert {name: stop and stop["charge"] for name, stop in stops.items()} == {"half": None, "low": "bay", "full": None}
    assert live_day(cart("full", 95)).update(0)["next"] == {"full": None}


def test_a_charging_robot_gives_way_to_work():
    live = live_day(cart("a", 60))
    assert live.update(0)["next"]["a"]["finish"] == 40
    assert live.update(0, [plugs_in("a")])["next"]["a"] is None
    stop = live.update(10, [{"event": "added", "task": job("n", 10, due=20)}])["next"]["a"]
    assert (stop["task"], stop["leave"]) == ("n", 10)
    assert live.update(15)["robots"]["a"] == {"position": [5, 0], "charge": 65, "goods": [], "status": "moving"}


def test_a_charging_robot_gives_way_to_an_emptier_one():
    live = live_day(cart("a", 60), cart("b", 99, 5), parking=[[0, 3]])
    live.update(0, [plugs_in("a")])
    stops = live.update(10, [{"event": "at", "robot": "b", "charge": 20}])["next"]
    assert (stops["b"]["charge"], stops["b"]["start"]) == ("bay", 15)
    assert (stops["a"]["park"], stops["a"]["leave"]) == ("parking-1", 15)


def test_a_charger_goes_out_of_service():
    live = live_day(cart("a", 30, 2), chargers=[BAY, BAY | {"name": "far", "position": [12, 0]}], tasks=[job("n", 40)])
    assert live.update(0, [{"event": "out", "charger": "far"}])["next"]["a"]["charge"] == "bay"
    answer = live.update(0, [{"event": "out", "charger": "bay"}])
    assert "the charger 'bay' is out" in answer["unassigned"]["n"]
    assert live.update(1, [{"event": "out", "charger": "bay", "until": 50}])["next"]["a"]["start"] == 50


def test_pace_and_drain_are_learned_and_a_trifle_turns_nobody_round():
    live = live_day(cart("a", 100), tasks=[job("n", 35)])
    for time in range(0, 30, 5):
        answer = live.update(
            time, [{"event": "at", "robot": "a", "position": [0.8 * time, 0], "charge": 100 - 0.96 * time}]
        )
        assert answer["next"]["a"]["task"] == "n"
    assert answer["next"]["a"]["start"] == pytest.approx(35 / 0.8)
    assert live.update(35)["robots"]["a"] | {"status": 0} == {
        "position": [28, 0],
        "charge": pytest.approx(66.4),
        "goods": [],
        "status": 0,
    }
    assert [alert["kind"] for alert in answer["alerts"]] == ["drain"]


@pytest.mark.parametrize("parking", [{"parking": ["yard"]}, {"parking": [{"name": "yard", "position": [14, 0]}]}])
def test_an_idle_robot_clears_the_dock(parking):
    fields = {"resources": {"dock": 1}, "places": {"yard": [14, 0]}} | parking
    live = live_day(van("a", returns=False), tasks=[job("n", 10, uses="dock")], **fields)
    stop = live.update(11, [{"event": "finished", "task": "n", "robot": "a"}])["next"]["a"]
    assert stop == {"park": "yard", "position": [14, 0], "leave": 11, "start": 15}
    assert live.update(13)["next"]["a"]["park"] == "yard"
    assert live.update(20)["next"]["a"] is None


def test_without_parking_places_it_makes_way_only_for_another_robot():
    live = live_day(
        van("a", returns=False),
        van("b", position=[30, 0], returns=False),
        tasks=[job("n", 10, uses="dock")],
        resources={"dock": 1},
        chargers=[],
    )
    assert live.update(11, [{"event": "finished", "task": "n", "robot": "a"}])["next"]["a"] is None
    stop = live.update(12, [{"event": "added", "task": job("m", 10, uses="dock", robots=["b"])}])["next"]["a"]
    assert stop["position"] == [0, 0]


@pytest.mark.parametrize("method", ["auction", "pretrained", "replan"])
def test_nobody_goes_on_to_a_charger_that_is_out(method):
    chargers = [BAY, BAY | {"name": "far", "position": [25, 0]}]
    day = {
        "world": "schedule",
        "chargers": chargers,
        "robots": [cart("a", 35, x=10)],
        "tasks": [job("j", 50, prize=99)],
    }
    live = muster.LiveDay(day, method=method, **({"iterations": 50} if method == "replan" else {}))
    first = live.update(0)["next"]["a"]["charge"]
    assert live.update(1, [{"event": "out", "charger": first}])["next"]["a"].get("charge") != first


def test_a_robot_does_not_strand_itself_at_home_while_its_charger_is_out():
    robot = cart("a", 100, x=40) | {"returns": True}
    live = live_day(robot)
    reading = {"event": "at", "robot": "a", "position": [2, 0], "charge": 45}
    assert live.update(40, [reading, {"event": "out", "charger": "bay"}])["next"]["a"] is None
    assert live.update(50, [{"event": "back", "charger": "bay"}])["next"]["a"]["charge"] == "bay"


def test_a_robot_that_waits_long_on_a_dock_clears_it_for_another():
    tasks = [
        job("first", 5, uses=["dock"], robots=["a"]),
        job("between", 5, uses=["dock"], robots=["b"], release=30, latest_start=60),
        job("last", 5, uses=["dock"], robots=["a"], release=300),
    ]
    fields = {"resources": {"dock": 1}, "parking": [{"name": "side", "position": [7, 0]}], "chargers": []}
    live = live_day(van("a", returns=False), van("b", returns=False), tasks=tasks, **fields)
    live.update(5, [{"event": "started", "task": "first", "robot": "a"}])
    assert live.update(6, [{"event": "finished", "task": "first"}])["next"]["a"]["park"] == "side"
