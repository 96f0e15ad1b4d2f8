"""A working day's files, the checker's rules for it, and what is bad input."""

import copy
import re

import pytest
import yaml
from helpers import CASES, ROOT

import muster
from muster.problems.schedule.plan import SchedulePlan

LUNCH = {"name": "lunch", "duration": 10, "release": 30, "latest_start": 40}
DAY = {
    "world": "schedule",
    "objective": {"travel": 1},
    "robots": [
        {"name": "van", "position": [0, 0], "speed": 1, "skills": {"line": 1}},
        {"name": "drone", "position": [0, 0], "speed": 2, "skills": {"camera": 1}},
    ],
    "tasks": [
        {"name": "near", "position": [10, 0], "duration": 10, "needs": {"line": 1}},
        {"name": "far", "position": [30, 0], "duration": 10, "needs": {"line": 1}},
        {"name": "look", "position": [0, 20], "duration": 5, "needs": {"camera": 1}},
    ],
}
ROUTES = {"van": ["near", "far"], "drone": ["look"]}


def day(**edits):
    """With more fields for the entries that are named, and else for the scenario."""
    data = copy.deepcopy(DAY)
    for entry in (*data["robots"], *data["tasks"]):
        entry |= edits.pop(entry["name"], {})
    return data | edits


@pytest.mark.parametrize(
    ("edits", "culprit"),
    [
        ({"far": {"release": 50, "latest_start": 40}}, r"far\].latest_start.*before its `release`"),
        ({"far": {"release": 50, "deadline": 55}}, r"far\].deadline.*takes 10"),
        ({"van": {"available_from": 9, "available_until": 8}}, r"van\].available_until"),
        ({"van": {"breaks": [LUNCH | {"release": 50}]}}, r"van\].breaks\[lunch\].latest_start"),
        (
            {"van": {"breaks": [LUNCH | {"duration": 20}, LUNCH | {"name": "nap", "duration": 20}]}},
            "'van'.*other breaks",
        ),
        ({"far": {"after": [{"task": "near", "min": 9, "max": 8}]}}, r"far\].after.*less than the `min`"),
        ({"far": {"after": ["near"]}, "look": {"after": ["far", {"task": "near", "max": 5}]}}, "'far'.*contradict"),
        ({"far": {"position": "pier"}, "places": {"peer": [1, 1]}}, "'far'.*unknown place 'pier'.*'peer'"),
        ({"van": {"profile": "truck"}}, "'van'.*unknown profile 'truck'"),
        ({"van": {"end": [50, 0], "range": 40}}, "'van'.*`range`"),
        ({"far": {"team_size": 3}}, r"far\].team_size"),
        ({"far": {"robots": ["vann"]}}, "unknown robot 'vann'"),
        ({"far": {"robots": ["drone"]}}, "'far' needs 1 of 'line'.*pinned"),
        ({"far": {"start": 20}}, "pin of task 'far'.*be there by 20"),
        ({"far": {"robots": ["van"]}, "van": {"range": 50}}, "pin of task 'far'.*range"),
        (
            {"near": {"start": 25, "robots": "van"}, "far": {"start": 40, "robots": "van"}},
            "'far'.*'near'.*arrives at 55",
        ),
        ({"near": {"start": 25}, "far": {"start": 30, "after": "near"}}, "pin cannot hold: 'far'"),
        ({"objective": {"travle": 1}}, "did you mean 'travel'"),
    ],
)
def test_bad_input_names_the_culprit(edits, culprit):
    with pytest.raises(muster.InputError, match=culprit):
        muster.plan(day(**edits), iterations=10)


@pytest.mark.parametrize(
    ("edits", "problem"),
    [
        ({"far": {"latest_start": 39}}, "starts at 40, after its `latest_start`"),
        ({"far": {"deadline": 49}}, "finishes at 50, after its `deadline`"),
        ({"far": {"start": 35}}, "`start` is pinned to 35"),
        ({"far": {"robots": ["van", "drone"]}}, "pinned to van, drone"),
        ({"far": {"team_size": 2}}, "`team_size` of 2"),
        ({"far": {"after": [{"task": "near", "max": 19}]}}, "no times keep the `max`"),
        ({"van": {"available_until": 79}}, "at its end at 80"),
        ({"van": {"range": 59}}, "travels 60"),
        ({"van": {"breaks": [LUNCH]}}, "owed its break 'lunch'"),
    ],
)
def test_the_checker_knows_each_rule(edits, problem):
    [found] = muster.check(day(**edits), SchedulePlan(routes=ROUTES)).problems
    assert problem in found


def test_only_a_required_task_has_to_be_in_routes_or_unassigned():
    routes = ROUTES | {"drone": []}
    assert not muster.check(day(), SchedulePlan(routes=routes)).valid
    assert muster.check(day(), SchedulePlan(routes=routes, unassigned={"look": ""})).metrics["success"] == 0
    metrics = muster.check(day(look={"prize": 7}), SchedulePlan(routes=routes)).metrics
    assert (metrics["success"], metrics["cost"]) == (1, 67)


def test_a_break_is_taken_on_the_road_and_leave_spares_the_wait():
    edits = {"van": {"breaks": [LUNCH]}, "near": {"latest_start": 10}, "far": {"release": 100}}
    near, lunch, far = muster.plan(day(**edits), iterations=50).routes["van"]
    assert (near.finish, lunch.start, lunch.finish) == (20, 30, 40)
    assert (far.arrive, far.start, far.leave) == (50, 100, 80)


@pytest.mark.parametrize(
    ("edits", "task", "reason"),
    [
        ({"drone": {"range": 39}}, "look", "no robot with camera can reach it within its range"),
        ({"far": {"latest_start": 29}}, "far", "no robot with line can be there by 29"),
        ({"van": {"available_until": 69}}, "far", "`available_until`"),
        ({"limit": 39}, "far", "`limit` of 39"),
        ({"far": {"prize": 5}}, "far", "it would cost 40, which its `prize` of 5"),
        ({"far": {"prize": 5, "needs": {"weld": 1}}}, "far", "no robot with weld"),
        ({"drone": {"range": 39}, "far": {"after": "look"}}, "far", "comes after 'look'"),
        ({"van": {"breaks": [LUNCH]}, "far": {"duration": 30, "latest_start": 35}}, "far", "take its break"),
        ({"near": {"latest_start": 10}, "far": {"latest_start": 30, "prize": 99}}, "far", "no room.*closed 10 later"),
    ],
)
def test_a_task_that_is_left_out_has_its_reason(edits, task, reason):
    assert re.search(reason, muster.plan(day(**edits), iterations=100).unassigned[task])


def test_the_command_says_that_a_required_task_is_left_out(cli, tmp_path):
    (tmp_path / "day.yaml").write_text(yaml.dump(day(drone={"range": 39})))
    status, said = cli("plan", tmp_path / "day.yaml", "--iterations", 10)
    assert status == 0
    assert "required tasks are left out" in said
    assert "left out look: no robot with camera" in said


def test_rules_and_policies_refuse_what_they_cannot_honour():
    for method in ("dispatch", "pretrained"):
        with pytest.raises(muster.InputError, match=r"cannot honour .*`tasks.after.max` \(of 'paint'\)"):
            muster.plan(CASES / "day" / "lag.yaml", method)


def test_sheets_hold_every_field(tmp_path):
    edits = {
        "van": {"available_until": 500, "breaks": [LUNCH], "range": 200, "returns": False, "position": "yard"},
        "near": {"latest_start": 90, "deadline": 99, "due": 5, "prize": 8, "end": [1, 2]},
        "far": {"after": ["near", {"task": "look", "min": 1, "max": 99, "from": "start"}], "team_size": 2},
        "look": {"robots": ["van", "drone"], "start": 60},
        "places": {"yard": [0, 0]},
    }
    (tmp_path / "places.csv").write_text("name,x,y\nyard,0,0\n")
    (tmp_path / "robots.csv").write_text(
        "name,position,x,y,speed,skill:line,skill:camera,available_until,breaks,range,returns\n"
        "van,yard,,,1,1,,500,lunch duration=10 release=30 latest_start=40,200,FALSE\n"
        "drone,,0,0,2,,1,,,,\n"
    )
    (tmp_path / "tasks.csv").write_text(
        "name,x,y,end_x,end_y,duration,need:line,need:camera,latest_start,deadline,due,prize,team_size,after,robots,start\n"
        "near,10,0,1,2,10,1,,90,99,5,8,,,,\n"
        "far,30,0,,,10,1,,,,,,2,near|look min=1 max=99 from=start,,\n"
        "look,0,20,,,5,,1,,,,,,,van|drone,60\n"
    )
    sheets = {table: f"{table}.csv" for table in ("places", "robots", "tasks")}
    (tmp_path / "scenario.yaml").write_text(yaml.dump(DAY | sheets))
    assert muster.load_scenario(tmp_path / "scenario.yaml") == muster.load_scenario(day(**edits))


@pytest.fixture(scope="module")
def morning():
    return muster.plan(day(), start=SchedulePlan(routes=ROUTES), iterations=0)


def starts(plan):
    return {visit.task: visit.start for route in plan.routes.values() for visit in route}


def test_a_robot_goes_on_from_where_it_is(morning):
    """At 25 the van is at 15, on its way from `near` to `far`."""
    edited = day()
    edited["tasks"].append({"name": "leak", "position": [15, 5], "duration": 1, "needs": {"line": 1}, "deadline": 40})
    plan = muster.plan(edited, start=morning, now=25, iterations=100)
    assert starts(plan) == pytest.approx({"near": 10, "look": 10, "leak": 30, "far": 31 + 250**0.5})
    assert (plan.now, plan.changes) == (25, 0)


def test_an_overrun_delays_what_follows(morning):
    plan = muster.plan(day(near={"duration": 50}), start=morning, now=25, iterations=100)
    assert (starts(plan)["near"], starts(plan)["far"]) == (10, 80)


def test_a_broken_robot_stays_where_it_is_and_its_work_is_left_out(morning):
    plan = muster.plan(day(van={"available_until": 25}), start=morning, now=25, iterations=100)
    assert (list(plan.unassigned), plan.changes, plan.travel_dist) == (["far"], 1, 15 + 40)


def test_a_robot_may_leave_the_scenario_though_nobody_else_has_its_skill(morning, tmp_path):
    edited = day()
    del edited["robots"][0]
    plan = muster.plan(edited, start=morning, now=25, iterations=100, output=tmp_path / "plan.json")
    assert (plan.teams()["near"], list(plan.unassigned)) == (["van"], ["far"])
    assert muster.check(edited, tmp_path / "plan.json").valid
    with pytest.raises(muster.InputError, match="needs 1 of 'line'"):
        muster.plan(edited, start=morning)


def test_now_needs_a_plan_and_cannot_go_back(morning):
    with pytest.raises(muster.InputError, match="`now` needs `start`"):
        muster.plan(day(), now=5)
    with pytest.raises(muster.InputError, match="made later"):
        muster.plan(day(), start=muster.plan(day(), start=morning, now=25, iterations=0), now=5)


def test_the_replan_of_the_example_serves_the_urgent_jobs_and_keeps_most_teams():
    folder = ROOT / "examples" / "field-service"
    old = muster.plan(folder / "day.yaml", iterations=3000)
    new = muster.plan(folder / "at-11.yaml", start=old, now="11:00", iterations=3000)
    assert {"school-outage", "fallen-line"} <= new.teams().keys()
    assert 0 < new.changes < len(new.former.teams) / 2
    history = [[each for route in plan.routes.values() for each in route if each.start < 660] for plan in (old, new)]
    assert history[0] == history[1]
