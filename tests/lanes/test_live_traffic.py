"""The dispatcher on a layout. The simulated fleet lists every collision as false, and every deadlock as stuck."""

import pytest
from broker_rig import shift
from plants import RULES, corridor, day_of, random_plant

import muster

LIVE_RULES = [rule for rule in RULES if rule != "carries"]
RING = corridor(4, sidings=range(4))
RING["lanes"] += [[f"s{x}", f"s{x + 1}"] for x in range(3)]


def at(robot, node):
    return {"event": "at", "robot": robot, "position": node}


def released(stop):
    return stop["path"][: stop["released"]] if stop else []


def traffic_alerts(answer):
    return [alert["message"] for alert in answer["alerts"] if alert["kind"] == "traffic"]


def test_a_node_is_released_once_the_robot_before_has_reached_the_next():
    tasks = [{"position": "n4", "robots": ["r0"]}, {"position": "n3", "robots": ["r1"]}]
    live = muster.LiveDay(day_of(corridor(5), ["n1", "n0"], tasks), iterations=5)
    stops = live.update(0)["next"]
    assert (released(stops["r0"]), released(stops["r1"])) == (["n2", "n3"], [])
    assert released(live.update(50)["next"]["r1"]) == []  # however long the first one takes
    assert released(live.update(51, [at("r0", "n2")])["next"]["r1"]) == ["n1"]


def test_what_is_released_outlasts_a_cancellation_and_a_restart(tmp_path):
    day, options = day_of(corridor(5), ["n0"], [{"position": "n4"}]), {"log": tmp_path / "log.jsonl", "iterations": 5}
    live = muster.LiveDay(day, **options)
    assert released(live.update(0)["next"]["r0"]) == ["n1", "n2"]
    assert released(live.update(0.5, [{"event": "cancelled", "task": "t0"}])["next"]["r0"]) == ["n1", "n2"]
    live.close()
    assert released(muster.LiveDay(day, **options).update(0.6)["next"]["r0"]) == ["n1", "n2"]


@pytest.mark.parametrize("what", [{"lane": ["n1", "n2"]}, {"robot": "r1"}])
def test_robots_go_round_what_is_out(what):
    live = muster.LiveDay(day_of(RING, ["n0", "n2"], [{"position": "n3", "robots": ["r0"]}]), iterations=5)
    path = live.update(0, [{"event": "out"} | what])["next"]["r0"]["path"]
    assert "s2" in path and path[-1] == "n3"


def test_a_task_behind_a_robot_that_is_out_waits_until_it_is_back():
    day = day_of(corridor(5, sidings=[2]), ["n0", "n2"], [{"position": "n4", "robots": ["r0"]}])
    live = muster.LiveDay(day, iterations=5)
    answer = live.update(0, [{"event": "out", "robot": "r1"}])
    assert "'r1' is out at 'n2'" in answer["unassigned"]["t0"]
    answer = live.update(9, [{"event": "back", "robot": "r1"}])
    assert not answer["unassigned"] and answer["next"]["r1"]["path"] == ["s2"]


def test_a_robot_that_waits_for_a_repair_has_an_alert():
    day = day_of(corridor(5, sidings=[2]), ["n1", "n2"], [{"position": "n4", "robots": ["r0"]}])
    answer = muster.LiveDay(day, iterations=5).update(0, [{"event": "out", "robot": "r1", "until": 20}])
    assert released(answer["next"]["r0"]) == [] and "'r1'" in traffic_alerts(answer)[0]


def test_two_robots_on_one_node_have_an_alert():
    live = muster.LiveDay(day_of(corridor(5), ["n0", "n4"], []), iterations=5)
    assert "both hold 'n4'" in traffic_alerts(live.update(3, [at("r0", "n4")]))[0]


@pytest.mark.parametrize("seed", range(4))
def test_no_collision_and_no_deadlock_under_delays(seed):
    day = random_plant(seed, ["teams", "pairs", "batteries", *LIVE_RULES[seed::4]], robots=3, tasks=6)
    shift = muster.simulate(day, iterations=5, spread=0.4, breakdowns=0.5, late=0.1, restarts=0.02, seed=seed)
    assert shift.done and (shift.false, shift.stuck) == ([], [])


def test_a_dispatcher_that_releases_everything_is_caught():
    tasks = [{"position": "n4", "robots": ["r0"]}, {"position": "n0", "robots": ["r1"]}]
    day = day_of(corridor(5, sidings=[1]), ["n0", "n4"], tasks)
    live = muster.LiveDay(day, iterations=5)

    def reckless(line):
        answer = live.answer(line)
        stops = {name: stop and stop | {"released": len(stop["path"])} for name, stop in answer["next"].items()}
        return answer | {"next": stops}

    assert any("hold" in each for each in muster.simulate(day, dispatcher=reckless).false)


@pytest.mark.parametrize("following", [False, True])
def test_replan_gives_the_paths_that_were_driven(following):
    tasks = [{"position": "n4", "robots": ["r0"]}, {"position": "n0", "robots": ["r1"], "known_at": 1, "release": 1}]
    day = day_of(corridor(5, sidings=[1, 3]), ["n0", "n4"], tasks) | {"following": following}
    plan = muster.plan(day, "replan", iterations=5)
    assert sorted(plan.starts()) == ["t0", "t1"] and not muster.check(day, plan).problems
    assert any(stay.node.startswith("s") for path in plan.paths.values() for stay in path)


@pytest.mark.parametrize("fields", [{"setup": 10}, {}])
def test_a_team_starts_from_any_nodes_of_a_station_however_far_its_members_come(fields):
    layout = corridor(30, sidings=[2]) | {"stations": {"press": ["s2", "n0"]}}
    tasks = [{"position": "press", "team_size": 2} | fields, {"position": "n5", "after": [{"task": "t0", "max": 60}]}]
    assert [*muster.simulate(day_of(layout, ["n4", "n29"], tasks), iterations=5).done] == ["t0", "t1"]


def test_a_robot_joins_a_day_on_lanes():
    live = muster.LiveDay(day_of(corridor(5), ["n0"], [{"position": "n3"}]), iterations=5)
    answer = live.update(0, [{"event": "added", "robot": {"name": "new", "position": "n4", "speed": 2}}])
    assert answer["next"]["new"]["path"] == ["n3"]


def test_nobody_runs_flat_at_a_charger_that_all_have_to_pass():
    day = random_plant(80, ("teams", "pairs", "batteries"))
    shift = muster.simulate(day, iterations=10, spread=0.4, breakdowns=0.5, seed=80)
    assert (shift.stuck, shift.unassigned) == ([], {})


def test_places_that_are_seldom_taken_keep_no_robot_waiting_for_its_turn():
    """As resources they took the day from 1,100 to 2,400, since each robot waited for visits far ahead."""
    live = muster.LiveDay(shift(robots=10, moves=200)[0], iterations=1)
    for time in range(3):
        live.update(time, [{"event": "edited", "task": "get-1", "changes": {"note": str(time)}}])
    assert max(entry.start for route in live.snapshot().routes.values() for entry in route) < 1400


def test_a_replan_keeps_each_robot_on_the_node_of_a_station_that_it_has_reported():
    layout = corridor(5, sidings=[1, 2], stations={"press": ["n4", "n3"]})
    day = day_of(layout, ["s1", "s2"], [{"position": "press", "duration": 20}, {"position": "n0"}])
    events = [at("r1", "n4"), at("r0", "n3"), {"event": "started", "task": "t0", "robots": ["r0"]}]
    plan = muster.plan(day, events=[each | {"time": 9} for each in events], now=10, iterations=5)
    assert {name: path[0].node for name, path in plan.paths.items()} == {"r0": "n3", "r1": "n4"}


def test_a_replan_moves_on_a_robot_whose_node_another_has_reached_behind_it():
    day = day_of(corridor(5, sidings=[1]), ["n1", "n0"], [{"position": "n4"}]) | {"following": True}
    events = [at("r0", "n2") | {"time": 1, "toward": "n3"}, at("r1", "n2") | {"time": 2}]
    plan = muster.plan(day, events=events, now=2, iterations=5)
    assert {name: path[0].node for name, path in plan.paths.items()} == {"r0": "n3", "r1": "n2"}
