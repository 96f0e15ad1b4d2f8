"""The rules of a played day, in cases that are worked out by hand. Robots have a speed of 1, and start at 0."""

import pytest
from helpers import job, van
from played_days import asked, day_of, errand, play, rover, step_through, times_of

WELD = {"weld": 1}
BAY = {"name": "bay", "position": [0, 0]}


def battery(charge):
    return {"capacity": 20, "charge": charge, "per_distance": 1}


def rewards(day, wishes):
    return step_through(day, wishes)[1]


@pytest.mark.parametrize(
    ("window", "start"),
    [
        ({"release": 25}, 25),
        ({"latest_start": 10}, 10),
        ({"windows": [[0, 10], [30, 40]]}, 10),
        ({"windows": [[0, 9], [30, 40]]}, 30),
        ({"known_at": 25}, 35),
    ],
)
def test_a_task_starts_at_the_first_moment_that_it_may(window, start):
    plan, _ = play(day_of([rover()], [errand("a", 10, **window)]), {"van": ["a"]})
    assert plan.starts() == {"a": start}


def test_a_team_starts_when_its_last_member_is_there():
    day = day_of([rover("near"), rover("far", 40)], [errand("lift", 10, team_size=2)])
    plan, _ = play(day, {"near": ["lift"], "far": ["lift"]})
    assert (plan.starts(), plan.travel_dist) == (pytest.approx({"lift": 30}), pytest.approx(40))


def test_a_task_whose_team_is_not_there_in_time_is_lost_and_frees_the_one_that_waits():
    """The welder is expected at 15, but works until 50."""
    tasks = [errand("seam", 0, 5, takes=50, needs=WELD), errand("lift", 10, team_size=2, latest_start=30)]
    day = day_of([rover("welder", skills=WELD), rover()], [*tasks, errand("sweep", 15)])
    plan, _ = play(day, {"welder": ["seam", "lift"], "van": ["lift", "sweep"]}, patience=100)
    assert plan.starts() == pytest.approx({"seam": 0, "sweep": 35})
    assert ([*plan.unassigned], plan.cost) == (["lift"], 100 + 15)
    assert "had to start by 30" in plan.unassigned["lift"]


@pytest.mark.parametrize(("takes", "starts"), [(1, {"a": 10, "b": 21}), (20, {"a": 10, "b": 40}), (21, {"a": 10})])
def test_work_lasts_what_it_takes_and_an_overrun_may_lose_the_next_task(takes, starts):
    day = day_of([rover()], [errand("a", 10, 5, takes=takes), errand("b", 20, latest_start=40)])
    plan, _ = play(day, {"van": ["a", "b"]})
    assert (plan.starts(), times_of(plan, "finished", task="a")) == (starts, [10 + takes])


def test_an_outage_abandons_the_work_of_the_whole_team_which_then_begins_anew():
    tasks = [errand("lift", 10, 20, team_size=2), errand("sweep", 13)]
    day = day_of([rover("a"), rover("b", outages=[[15, 40]])], tasks)
    plan, _ = play(day, {"a": ["lift", "sweep"], "b": ["lift"]})
    assert times_of(plan, "started", task="sweep") == [18]
    assert (times_of(plan, "started", task="lift"), times_of(plan, "finished", task="lift")) == ([10, 43], [63])


def test_work_that_ends_as_an_outage_begins_is_done():
    plan, _ = play(day_of([rover(outages=[[15, 40]])], [errand("a", 10, 5)]), {"van": ["a"]})
    assert (times_of(plan, "started"), times_of(plan, "finished")) == ([10], [15])


def test_a_robot_that_goes_out_on_its_way_goes_on_from_there():
    plan, _ = play(day_of([rover(outages=[[4, 20]])], [errand("a", 10)]), {"van": ["a"]})
    assert (plan.starts(), plan.travel_dist) == ({"a": 26}, 10)


def test_a_robot_turns_where_it_is():
    """At 4 it is 3 from the new task, which is 5 from the old one."""
    day = day_of([rover()], [errand("old", 8), errand("new", 0, position=[4, 3], known_at=4)])
    plan, _ = play(day, {"van": ["new", "old"]})
    assert (plan.starts(), plan.travel_dist) == ({"new": 7, "old": 13}, 12)


def test_on_a_matrix_a_robot_finishes_its_leg_first_and_each_way_has_its_own_length():
    distances = {"yard": {"far": 30, "near": 2}, "far": {"yard": 50, "near": 7}, "near": {"yard": 3, "far": 11}}
    tasks = [errand("old", 0, position="far"), errand("new", 0, position="near", known_at=5)]
    plan, _ = play(day_of([van(position="yard")], tasks, distances=distances), {"van": ["new", "old"]})
    assert (plan.starts(), plan.travel_dist) == ({"new": 37, "old": 49}, 30 + 7 + 11 + 50)


@pytest.mark.parametrize(
    ("plugs", "spans"),
    [(1, {"b": [2, 8], "c": [8, 15], "a": [15, 23]}), (2, {"b": [2, 8], "c": [4, 11], "a": [8, 16]})],
)
def test_plugs_are_taken_in_the_order_of_coming_and_kept_until_the_battery_is_full(plugs, spans):
    """They come at 6, 2 and 4, and then lack 16, 12 and 14. The late task keeps the day going."""
    robots = [rover(name, x, battery=battery(10)) for name, x in (("a", 6), ("b", 2), ("c", 4))]
    day = day_of(robots, [errand("late", 1, known_at=100)], chargers=[BAY | {"rate": 2, "plugs": plugs}])
    plan, _ = play(day, {name: ["bay"] for name in "abc"})
    assert {name: [plan.routes[name][0].start, plan.routes[name][0].finish] for name in spans} == spans


@pytest.mark.parametrize(("charger", "leaves"), [({"rate": 1}, 5), ({"duration": 8}, 8)])
def test_a_robot_may_leave_a_plug_for_a_task_but_not_a_swap(charger, leaves):
    day = day_of([rover(battery=battery(2))], [errand("a", 3, known_at=5)], chargers=[BAY | charger])
    plan, _ = play(day, {"van": ["a", "bay"]})
    assert (plan.routes["van"][0].finish, plan.starts()) == (leaves, {"a": leaves + 3})


def test_a_robot_sets_off_when_its_shift_begins():
    plan, questions = play(day_of([rover(available_from=8)], [errand("a", 10)]), {"van": ["a"]})
    assert (asked(questions), plan.starts()) == ([(8, "van")], {"a": 18})


def test_one_that_holds_is_sent_home_just_in_time_for_the_end_of_its_shift():
    day = day_of([van(available_until=50)], [errand("a", 10, 5), errand("late", 10, known_at=100)])
    plan, _ = play(day, {"van": ["a", "late"]})
    assert (plan.makespan, plan.travel_dist, [*plan.unassigned]) == (50, 20, ["late"])


def test_work_that_does_not_fit_one_shift_is_done_in_the_next():
    shifts = [{"available_until": 30}, {"available_from": 60, "available_until": 120}]
    plan, _ = play(day_of([van(shifts=shifts)], [errand("a", 10, 5), errand("b", 20, 5)]), {"van": ["b", "a"]})
    assert (plan.starts(), plan.travel_dist) == ({"a": 10, "b": 80}, 60)


def test_a_carry_leaves_its_team_at_its_end_and_counts_as_the_travel_of_each():
    tasks = [errand("tow", 10, 25, end=[30, 0], team_size=2), errand("sweep", 35)]
    plan, _ = play(day_of([rover("a"), rover("b")], tasks), {"a": ["tow", "sweep"], "b": ["tow"]})
    assert (plan.starts(), plan.travel_dist) == ({"tow": 10, "sweep": 40}, 35 + 30)


def test_an_abandoned_carry_leaves_its_robot_where_it_began():
    plan, _ = play(day_of([rover(outages=[[20, 40]])], [errand("tow", 10, 25, end=[30, 0])]), {"van": ["tow"]})
    assert (times_of(plan, "started"), times_of(plan, "finished"), plan.travel_dist) == ([10, 40], [65], 30)


def test_a_task_is_not_on_offer_before_the_one_that_it_follows_has_begun():
    day = day_of([rover()], [errand("first", 10, 5), errand("second", 4, after="first")])
    plan, questions = play(day, {"van": ["second", "first"]})
    assert ([*questions[0].rows], plan.starts()) == (["hold", "first"], {"first": 10, "second": 21})


def test_a_task_waits_for_the_real_finish_of_the_one_that_it_follows():
    """Its robot is there at 16, when the estimate has run out."""
    tasks = [errand("first", 10, 5, takes=20), errand("second", 4, after="first", known_at=12)]
    plan, _ = play(day_of([rover("a"), rover("b")], tasks), {"a": ["first"], "b": ["second"]})
    assert plan.starts() == {"first": 10, "second": 30}


def test_a_lost_task_takes_those_that_follow_it_along():
    tasks = [errand("first", 10, latest_start=5), errand("second", 4, after="first"), errand("other", 2, known_at=9)]
    plan, _ = play(day_of([rover()], tasks), {"van": ["second", "first", "other"]})
    assert (plan.starts(), plan.cost) == ({"other": 11}, 200 + 2)


def test_a_team_gets_help_at_once_while_nothing_else_goes_on():
    day = day_of([rover("keen"), rover("lazy", -5)], [errand("lift", 10, team_size=2)])
    assert play(day, {"keen": ["lift"]})[0].starts() == {"lift": 15}


@pytest.mark.parametrize("patience", [4, 6])
def test_a_team_gets_help_after_five_times_the_patience_while_other_work_goes_on(patience):
    robots = [rover("welder", skills=WELD), rover("keen"), rover("lazy", -5)]
    day = day_of(robots, [errand("seam", 0, 100, needs=WELD), errand("lift", 2, team_size=2)])
    plan, _ = play(day, {"welder": ["seam"], "keen": ["lift"]}, patience=patience)
    assert plan.starts() == {"seam": 0, "lift": 5 * patience + 7}


def test_the_nearest_robot_takes_up_required_work_once_the_whole_fleet_is_idle():
    tasks = [errand("wanted", 0, 30), job("must", 10), errand("may", 9)]
    plan, _ = play(day_of([rover("far"), rover("near", 8)], tasks), {"far": ["wanted"]})
    assert (plan.starts(), plan.teams()["must"]) == ({"wanted": 0, "must": 32}, ["near"])


def test_each_reward_is_minus_the_rise_in_cost():
    """After the first task it has gone 10, and a prize of 40 is open. After the second it has gone 20."""
    day = day_of([rover()], [errand("a", 10), errand("b", 20, prize=40)])
    assert rewards(day, {"van": ["a", "b"]}) == [-50, 30]


def test_the_rewards_add_up_to_minus_every_part_of_the_cost():
    """It starts 6 late, is done 18 after the release, and is home at 28."""
    objective = {"travel": 1, "makespan": 2, "lateness": 3, "max_lateness": 4, "robots": 5, "response": 0.5}
    day = day_of([van()], [errand("a", 10, 5, takes=8, due=4), errand("b", 20, prize=7)], objective=objective)
    cost = 20 + 2 * 28 + 3 * 6 + 4 * 6 + 5 + 0.5 * 18 + 7
    assert (sum(rewards(day, {"van": ["a"]})), play(day, {"van": ["a"]})[0].cost) == pytest.approx((-cost, cost))


def test_a_required_task_costs_a_typical_prize_until_it_begins_and_ten_if_it_is_lost():
    day = day_of([van()], [errand("a", 10, 5), job("must", 20, latest_start=22)])
    found = rewards(day, {"van": ["a"]})
    assert (found[0], sum(found)) == (-10 - 100, -20 - 1000)
    assert sum(rewards(day, {"van": ["must", "a"]})) == -40
