"""The planner of paths. `muster.plan` has the checker pass each plan."""

import heapq
import json

import numpy as np
import pytest
from helpers import CASES
from plants import RULES, corridor, day_of, random_layout, random_plant

import muster
from muster.api.live_day import read_start
from muster.planning.traffic.nearness import near_spots
from muster.planning.traffic.paths import Goal, Paths
from muster.problems.schedule.lanes.layout import Layout, Stay
from muster.problems.schedule.lanes.road_rule import Hold, RoadRule, holds_of
from muster.problems.schedule.timeline import timeline


def pinned(*positions):
    return [{"position": position, "robots": [f"r{n}"]} for n, position in enumerate(positions)]


def test_two_robots_change_ends_by_a_siding():
    day = day_of(corridor(7, [3]), ["n0", "n6"], pinned("n6", "n0"))
    plan = muster.plan(day, iterations=100)
    assert (plan.unassigned, plan.makespan) == ({}, 11)
    tracks = timeline(muster.load_scenario(day), plan).tracks
    assert {other for track in tracks for _, _, other in track.waits} == {"r0", "r1"}


def test_without_a_siding_the_place_is_named():
    plan = muster.plan(day_of(corridor(5), ["n0", "n4"], pinned("n4")), iterations=10)
    assert plan.unassigned == {"t0": "'r0' can never get past 'r1' at 'n4', on its way to 'n4'; add a siding there"}


def test_a_task_goes_to_the_robot_that_can_get_there():
    day = day_of(corridor(6), ["n0", "n3"], [{"position": "n5"}])
    day["robots"][0]["speed"], day["robots"][1]["speed"] = 10, 0.1
    assert muster.plan(day, iterations=10).teams() == {"t0": ["r1"]}


def test_a_robot_backs_out_of_a_dead_end_to_let_others_out():
    plan = muster.plan(day_of(corridor(8, [1, 2, 3]), ["n5", "n6", "n7"], pinned("n7")), iterations=10)
    assert plan.unassigned == {}


def test_a_team_fills_a_dead_end_from_the_back():
    layout = corridor(8, [1, 2, 3], stations={"press": ["n5", "n6", "n7"]})
    day = day_of(layout, ["s1", "s2", "s3"], [{"position": "press", "team_size": 3}] * 2, returns=True)
    plan = muster.plan(day, iterations=10)
    assert plan.unassigned == {} and [path[-1].node for path in plan.paths.values()] == ["s1", "s2", "s3"]


def test_the_search_knows_that_a_node_takes_one_robot():
    tasks = [{"position": node, "duration": 30, "latest_start": 45} for node in ("s4", "s4", "s5", "s5")]
    assert muster.plan(day_of(corridor(7, range(6)), ["s0", "s1", "s2", "s3"], tasks), iterations=200).unassigned == {}


def test_a_limit_makes_the_longer_way_the_quicker_one():
    lanes = [{"from": "a", "to": "b", "speed_limit": 0.1}, ["a", "c"], ["c", "b"]]
    plan = muster.plan(
        day_of({"nodes": {"a": [0, 0], "b": [8, 0], "c": [4, 3]}, "lanes": lanes}, "a", pinned("b")), iterations=1
    )
    assert plan.makespan == 11 and [stay.node for stay in plan.paths["r0"]][:3] == ["a", "c", "b"]


@pytest.mark.parametrize("seed", range(30))
def test_plants_that_mix_the_rules(seed):
    day = random_plant(seed)
    plan = muster.plan(day, iterations=50, chains=1)
    assert len(plan.unassigned) < len(day.tasks) and muster.check(day, plan).warnings == ()


@pytest.mark.parametrize("rule", sorted(set(RULES) - {"windows", "prizes", "range", "lags", "duty", "shifts", "rota"}))
def test_without_deadlines_all_work_gets_done(rule):
    assert muster.plan(random_plant(RULES.index(rule), [rule, "teams"]), iterations=50, chains=1).unassigned == {}


@pytest.mark.parametrize("seed", range(10))
def test_a_replan_has_paths_from_where_the_robots_are(seed):
    day = random_plant(seed)
    old = muster.plan(day, iterations=30, chains=1)
    new = muster.plan(day, start=old, now=old.makespan / 3, iterations=30, chains=1)
    assert all(stay.leave is None or stay.leave >= new.now for path in new.paths.values() for stay in path)
    assert len(new.unassigned) <= len(old.unassigned) + 2


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
def test_paths_are_saved_whole(suffix, tmp_path):
    day, file = random_plant(1, ["teams", "pairs"], tasks=40), tmp_path / f"plan{suffix}"
    plan = muster.plan(day, iterations=10, output=file)
    assert muster.check(day, file).metrics == pytest.approx(plan.metrics)
    assert suffix != ".json" or json.loads(file.read_text())["paths"]["r0"][-1]["leave"] is None


def earliest_by_ticks(layout, following, others, start, goal):
    """Where each lane takes one tick, and the robot has to be able to stay at the goal."""
    holds = [hold for name, path in others.items() for hold in holds_of(name, path, following)]

    def is_free(spot, since, until):
        return not any(hold.spot == spot and hold.start < until and since < hold.end for hold in holds)

    queue, seen = [(0, start)], set()
    while queue and (now := queue[0][0]) < 80:
        _, node = heapq.heappop(queue)
        if node == goal and is_free((node,), now, np.inf):
            return now
        onward = [node] * is_free((node,), now, now + 1)
        for lane in (lane for lane in layout.lanes if node in (lane.from_, lane.to)):
            other, spot = ({lane.from_, lane.to} - {node}).pop(), tuple(sorted((lane.from_, lane.to)))
            may_leave = following or is_free((node,), now, now + 1)
            onward += [other] * (may_leave and is_free(spot, now, now + 1) and is_free((other,), now, now + 1))
        for label in {(now + 1, each) for each in onward} - seen:
            seen.add(label)
            heapq.heappush(queue, label)
    return None


@pytest.mark.parametrize("seed", range(20))
def test_each_path_is_the_quickest_around_those_before_it(seed):
    random, following = np.random.default_rng(seed), seed % 2 == 0
    given = random_layout(random, (), 24)[0]
    layout = Layout.model_validate(given | {"lanes": [lane | {"length": 1} for lane in given["lanes"]]})
    robots = [muster.ScheduleRobot(name=f"r{n}", speed=1) for n in range(5)]
    names, ways = layout.network.names, [*map(layout.network.ways_for, robots)]
    paths = Paths(layout.network, robots, ways, random.permutation(24)[:5].tolist(), following)
    for robot, goal in enumerate(random.permutation(24)[:5].tolist()):
        others = {f"r{n}": paths.stays(n) for n in range(5) if n != robot}
        expected = earliest_by_ticks(layout, following, others, names[paths.node_at(robot)], names[goal])
        met = paths.extend(robot, paths.end_of(robot), [Goal(goal, is_last=True)])
        assert (met and met[0].time) == expected
    rule = RoadRule(layout, {robot.name: 0 for robot in robots}, following)
    assert [*rule.clashes({f"r{n}": paths.stays(n) for n in range(5)})] == []


@pytest.mark.parametrize("seed", range(5))
def test_the_planner_and_the_checker_agree_on_what_is_too_close(seed):
    random = np.random.default_rng(seed)
    nodes = {f"n{n:02}": point for n, point in enumerate(random.uniform(0, 20, (15, 2)).tolist())}
    lanes = [
        {"from": a, "to": b, "zone": random.choice([None, None, "z"])}
        for a, b in (random.choice([*nodes], 2, False) for _ in range(15))
    ]
    layout = Layout.model_validate({"nodes": nodes, "lanes": lanes, "levels": dict.fromkeys([*nodes][:4], "up")})
    network, rule = layout.network, RoadRule(layout, {"a": 1, "b": 1}, following=False)
    spots = [(name,) for name in nodes] + [(network.names[a], network.names[b]) for a, b in network.roads]
    near, first = near_spots(network, 2.0)
    for number, spot in enumerate(spots):
        by_the_rule = {n for n, other in enumerate(spots) if rule.why(Hold(0, 1, "a", spot), Hold(0, 1, "b", other))}
        assert set(near["spot"][first[number] : first[number + 1]].tolist()) == by_the_rule
        assert all(set(rule.areas_of(spot)) & set(rule.areas_of(spots[n])) for n in by_the_rule)


def test_a_stay_may_be_written_as_a_mapping():
    assert muster.SchedulePlan(routes={}, paths={"a": [{"node": 7, "arrive": 0, "leave": None}]}).paths == {
        "a": (Stay("7", 0),)
    }


@pytest.mark.parametrize("case", sorted((CASES / "lanes").glob("*.json")), ids=lambda path: path.stem)
def test_a_task_that_traffic_spoils_in_one_place_is_done_in_another(case):
    assert muster.plan(case, iterations=50).unassigned == {}


def test_a_replan_finds_a_robot_on_its_path_and_not_at_its_goal():
    day = day_of(corridor(6, sidings=[4]), ["n0", "s4"], [{"position": "n5", "robots": ["r0"]}])
    first = muster.plan(day, iterations=5)
    for event, node in (
        ({"event": "at", "robot": "r1", "position": "s4"}, "n2"),
        ({"event": "out", "robot": "r0"}, "n2"),
    ):
        assert muster.plan(day, start=first, events=[{"time": 1.5} | event], iterations=5).paths["r0"][0].node == node


def test_a_charger_that_is_cut_off_does_not_keep_goods_from_being_delivered(tmp_path):
    day = CASES / "lanes" / "small-batteries.yaml"
    log = [
        {"time": 20, "event": "started", "task": "g1", "robot": "r3"},
        {"time": 30, "event": "finished", "task": "g1"},
        {"time": 40, "event": "at", "robot": "r2", "position": "e"},
        {"time": 40, "event": "out", "robot": "r2"},
    ]
    plan = muster.plan(day, start=muster.plan(day, iterations=50), events=log, iterations=50, output=tmp_path / "a.csv")
    assert plan.teams()["d1"] == ["r3"]
    assert read_start(muster.load_scenario(day), tmp_path / "a.csv").orders == tuple(plan.orders)
