import pytest
from fleets import assert_case_costs, assert_refused, reasons
from helpers import assert_binds_nothing, faults, job, van

import muster

POST = {"name": "post", "position": [30, 0], "rate": 2}
ROVER = van("rover", battery={"capacity": 60, "per_distance": 1})
DAY = {"chargers": [POST], "robots": [ROVER], "tasks": [job("probe", 50, 10)]}


@pytest.mark.parametrize(("name", "cost"), [("partial-charge", 130), ("swap", 91), ("one-plug", 90)])
def test_the_cases(name, cost):
    assert_case_costs(name, cost, is_modelled=False)


def test_a_charge_gains_its_rate_for_as_long_as_it_lasts():
    def route(first_finish):
        return [{"charge": "post", "start": 30, "finish": first_finish}, "probe", {"charge": "post"}]

    assert not faults(DAY, rover=route(35))
    assert "rover" in faults(DAY, rover=route(34.9))


def test_two_robots_cannot_share_a_plug():
    day = DAY | {"chargers": [POST | {"plugs": 1}], "robots": [ROVER, ROVER | {"name": "other"}]}
    call = {"charge": "post", "start": 30, "finish": 45}
    assert "plug" in faults(day, rover=[call, "probe", {"charge": "post"}], other=[call])


def test_a_task_beyond_any_charge_is_left_out_with_that_reason():
    assert "charge" in reasons(**DAY | {"tasks": [job("probe", 61)]})["probe"]


def test_a_replan_and_a_live_day_go_on_from_the_charge_that_is_reported():
    day = {"world": "schedule"} | DAY | {"tasks": [job("probe", 35, 10)]}
    log = [{"time": 20, "event": "at", "robot": "rover", "position": [20, 0], "charge": "25%"}]
    plan = muster.plan(day, events=log, iterations=100)
    assert plan.routes["rover"][0].key == ("charge", "post")
    assert plan.cost == pytest.approx(20 + 50 + 10 + (50 - 15) / 2)
    assert muster.LiveDay(day, seconds=0.02).update(20, log)["next"]["rover"]["charge"] == "post"


def test_a_charger_for_an_unknown_kind_is_refused():
    assert_refused("'drone'", **DAY | {"chargers": [POST | {"allowed": ["drone"]}]})


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("batteries")
