"""Who is asked when on a played day, what is on offer, and what it sees. Each case is worked out by hand."""

import pytest
from helpers import job, van
from played_days import asked, day_of, errand, play, rover, step_through

WELD, PAINT = {"weld": 1}, {"paint": 1}


def assert_has(columns, **expected):
    assert {name: columns[name] for name in expected} == pytest.approx(expected)


def test_a_robot_is_asked_when_it_is_free_and_is_offered_its_end_once_it_has_left_that():
    _, questions = play(day_of([van()], [errand("a", 10, 5), errand("b", 20, 5)]), {"van": ["a", "b"]})
    offers = [(each.time, [*each.rows]) for each in questions]
    assert offers == [(0, ["hold", "a", "b"]), (15, ["hold", "home", "b"]), (30, ["hold", "home"])]


def test_a_task_that_comes_in_is_put_only_to_those_who_could_join_it():
    robots = [rover("welder", skills=WELD), rover("painter", skills=PAINT)]
    tasks = [
        errand("seam", 50, needs=WELD),
        errand("wall", 50, needs=PAINT),
        errand("door", 9, needs=PAINT, known_at=7),
    ]
    _, questions = play(day_of(robots, tasks), {"welder": ["seam"], "painter": ["wall"]})
    assert asked(questions, before=50) == [(0, "welder"), (0, "painter"), (7, "painter")]
    assert [[*each.rows] for each in questions[1:3]] == [["hold", "wall"], ["hold", "wall", "door"]]


def test_one_that_holds_is_asked_again_when_a_team_gets_its_first_member():
    _, questions = play(day_of([rover("a"), rover("b")], [errand("lift", 10, team_size=2)]), {"b": ["lift"]})
    assert asked(questions) == [(0, "a"), (0, "b"), (0, "a")]


def test_a_robot_is_asked_when_its_teammate_leaves():
    tasks = [errand("lift", 50, team_size=2), errand("seam", 15, needs=WELD, known_at=10)]
    day = day_of([rover("a", skills=WELD), rover("b")], tasks)
    plan, questions = play(day, {"a": ["seam", "lift"], "b": ["lift"]})
    assert asked(questions, before=16) == [(0, "a"), (0, "b"), (10, "a"), (10, "b")]
    assert plan.starts() == pytest.approx({"seam": 15, "lift": 51})


def test_a_robot_on_its_way_is_asked_when_another_goes_out_or_comes_back():
    day = day_of([rover(skills=WELD), rover("spare", outages=[[20, 30]])], [errand("seam", 100, needs=WELD)])
    assert asked(play(day, {"van": ["seam"]})[1]) == [(0, "van"), (20, "van"), (30, "van")]


def test_a_robot_at_work_is_asked_nothing():
    day = day_of([rover()], [errand("a", 1, 30), errand("b", 2, known_at=10)])
    assert asked(play(day, {"van": ["a", "b"]})[1]) == [(0, "van"), (31, "van")]


@pytest.mark.parametrize(("settings", "times"), [({}, [0, 14, 28, 42, 56]), ({"patience": 25}, [0, 25, 50])])
def test_one_that_holds_is_asked_again_after_its_patience(settings, times):
    """A typical task takes (30 + 10) / 2, and this one is out of reach after 65."""
    _, questions = play(day_of([rover()], [errand("a", 30, 10, latest_start=95)]), {}, **settings)
    assert [each.time for each in questions] == times


@pytest.mark.parametrize(
    ("settings", "free", "gated"),
    [
        ({"reconfiguration": "event"}, [0], []),
        ({"reconfiguration": "every_step"}, [0, 5, 10, 15, 20, 25], []),
        ({"reconfiguration": "learned"}, [0], [5, 10, 15, 20, 25]),
        ({"reconfiguration": "learned", "gate_trips": 0.6}, [0], [12, 24]),
    ],
)
def test_the_cadence_says_how_often_a_robot_is_asked_on_its_way(settings, free, gated):
    """A typical task takes (29 + 11) / 2."""
    questions, _ = step_through(day_of([rover()], [errand("a", 29, 11)]), {"van": ["a"]}, **settings)
    assert [each.time for each in questions if each.is_free] == free
    assert [each.time for each in questions if not each.is_free] == gated


@pytest.mark.parametrize(
    ("robot", "just_so", "too_much"),
    [
        ({}, {"latest_start": 10}, {"latest_start": 9.9}),
        ({"available_until": 25}, {"duration": 5}, {"duration": 5.1}),
        ({"available_until": 25}, {"end": [14, 0]}, {"end": [14.1, 0]}),
        ({"battery": {"capacity": 25, "reserve": 2}}, {"duration": 3}, {"duration": 3.1}),
        ({"skills": WELD}, {"needs": WELD}, {"needs": {"weld": 1.1}}),
    ],
    ids=["window", "shift", "carry", "battery", "skill"],
)
def test_a_task_is_on_offer_only_if_the_robot_could_do_it_and_get_home(robot, just_so, too_much):
    day = day_of([van(**robot)], [errand("fits", 10, **just_so), errand("does not", 10, **too_much)])
    assert [*play(day, {})[1][0].rows] == ["hold", "fits"]


def test_a_team_is_on_offer_only_if_its_last_member_could_be_there_in_time():
    tasks = [errand("fits", 10, team_size=2, latest_start=20), errand("does not", 10, team_size=2, latest_start=19)]
    assert [*play(day_of([rover("near"), rover("far", 30)], tasks), {})[1][0].rows] == ["hold", "fits"]


def test_a_task_is_not_offered_to_a_robot_that_adds_nothing_to_its_team():
    robots = [rover("a", skills=WELD), rover("b", skills=WELD), rover("c", skills=PAINT)]
    day = day_of(robots, [errand("gate", 10, needs=WELD | PAINT), errand("sweep", 5)])
    _, questions = play(day, {"a": ["gate"], "c": ["gate"]})
    offers = {each.robot: [*each.rows] for each in questions[:3]}
    assert offers == {"a": ["hold", "gate", "sweep"], "b": ["hold", "sweep"], "c": ["hold", "gate", "sweep"]}


def test_columns_are_in_the_units_of_the_tasks_so_far():
    """A length is 20, the unit of time is (20 + 20) / 2, and a value is 200. The hidden task counts for nothing."""
    tasks = [errand("a", 10, 20), errand("b", 30, 20, prize=300, release=40, latest_start=80)]
    _, (first, *_) = play(day_of([van()], [*tasks, errand("hidden", 900, 70, prize=5, known_at=500)]), {"van": ["a"]})
    assert_has(first.rows["a"], worth=0.25, duration=1, travel=0.5, wait=0, closes_in=3, own_cost=0.1, share=0.45)
    assert_has(first.rows["b"], worth=0.75, travel=1.5, wait=0.5, closes_in=2, slack=2, own_cost=0.3, share=1.35)
    assert_has(first.rows["hold"], is_hold=1, is_home=0, is_current=1, travel=0)
    assert_has(first.ego, holding=1, elapsed=0, backlog=1, travel_price=0.4, choices=0.25, remoteness=1)


def test_columns_follow_the_robot_through_its_day():
    """A length and the unit of time are 20. At 30 it is 10 from home, and has used 30 of its battery."""
    robot = van(battery=120, available_until=90)
    day = day_of([robot], [errand("a", 10, 20), errand("b", 30, 20, prize=300)])
    _, (_, second, *_) = play(day, {"van": ["a"]})
    assert second.time == 30
    assert_has(second.ego, elapsed=30 / 20 / 4, backlog=0.5, charge=0.25, shift_over=0.25)
    assert_has(second.rows["home"], is_home=1, travel=0.5, charge_after=40 / 120)


def test_a_required_task_is_worth_six_values():
    _, (first, *_) = play(day_of([van()], [job("must", 10), errand("may", 10)]), {"van": ["must"]})
    assert (first.rows["must"]["worth"], first.rows["may"]["worth"]) == (3, 0.5)


def test_columns_tell_what_a_team_lacks_and_what_the_others_do():
    """A length and the unit of time are 10."""
    robots = [rover("a", skills=WELD), rover("b", -10, skills=PAINT), rover("out", 10, outages=[[0, 99]])]
    day = day_of(robots, [errand("gate", 10, 10, needs=WELD | PAINT)])
    _, (first, second) = play(day, {"a": ["gate"], "b": ["gate"]})
    assert_has(first.rows["gate"], need=1, members=0, brings=1, remaining=0.5, completes=0, wait=1, team_time=0.5)
    assert_has(second.rows["gate"], members=0.5, brings=1, remaining=0, completes=1, travel=2, wait=0, team_time=0)
    assert_has(first.others["b"], holding=1, forming=0, absent=0, distance=1, shared_skill=0)
    assert_has(second.others["a"], holding=0, forming=1, bound=0)
    assert_has(second.others["out"], holding=0, absent=1, free_in=4)
