"""The six properties. benchmarks/unruly_days.py holds thousands of further days to them."""

import numpy as np
import pytest
from unruly import Watched, as_known_at_first, assert_keeps_the_properties, exact, plain, unruly_day

import muster

ONCE_BREACHED = 1004, 1427, 2122, 2209, 2291, 2319, 2772


@pytest.mark.parametrize("seed", [*range(16), *ONCE_BREACHED])
def test_a_fleet_that_misbehaves_on_a_day_of_many_rules(seed, tmp_path):
    assert_keeps_the_properties(seed, tmp_path)


@pytest.mark.parametrize("method", ["auction", "pretrained"])
@pytest.mark.parametrize("seed", range(3))
def test_rules_and_policies_keep_them_too(method, seed, tmp_path):
    assert_keeps_the_properties(seed, tmp_path, method)


@pytest.mark.parametrize("seed", range(8))
def test_reports_may_come_in_any_order_twice_and_in_any_lines(seed):
    """All lines have one time, so no order has had a say yet."""
    day, reports = unruly_day(seed), []
    muster.simulate(
        day, iterations=10, every=25, breakdowns=1, seed=seed, watch=lambda line, _: reports.extend(line["events"])
    )
    random = np.random.default_rng(seed)
    reports = reports[: random.integers(len(reports) // 3, len(reports))]
    now, (in_order, muddled) = (
        reports[-1]["time"],
        (muster.LiveDay(as_known_at_first(day), iterations=0) for _ in range(2)),
    )
    assert "rejected" not in in_order.update(now, reports)
    for part in np.array_split(random.permutation([*range(len(reports)), *range(0, len(reports), 3)]), 7):
        muddled.update(now, [reports[number] for number in part])
    assert exact(muddled.snapshot().robots) == plain(in_order.snapshot().robots)
    assert muddled.snapshot().open == in_order.snapshot().open


def nonsense(random, day, now):
    """Any event at all, about things that the day may or may not have."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    task, robot = (
        pick(*(each.name for each in day.tasks), "t0", "new-1", "new-2"),
        pick(*(each.name for each in day.robots), "spare"),
    )
    who, until, place = pick({}, {"robot": robot}), pick({}, {"until": now + 30}), pick(*"ABCDEFGH")
    pause = pick({"charge": "bay-0"}, {"depot": "store"}, {"break": "tea"})
    new = {"name": pick("new-1", "new-2"), "position": place, "duration": 5}
    changes = pick({"position": place}, {"latest_start": now + 60}, {"duration": 9}, {"robots": [robot]}, {"prize": 50})
    fields = pick(
        *[{"event": "started", "task": task} | who | until, {"event": "finished", "task": task} | who] * 3,
        {"event": pick("started", "finished"), "robot": robot} | pause,
        {"event": "abandoned", "task": task} | until,
        {"event": "cancelled", "task": task},
        {"event": "edited", "task": task} | changes,
        {
            "event": "added",
            "task": new | pick({}, {"delivers": task}, {"after": [task]}, {"same_team_as": task}, {"pickup": 1}),
        },
        {
            "event": "added",
            "robot": {"name": "spare", "position": place, "speed": 1, "skills": {"a": 1}, "capacity": 2},
        },
        {"event": "at", "robot": robot}
        | pick({"position": place}, {"charge": pick("2%", "60%")}, {"goods": pick([], [task])}, {"stock": 1}),
        {"event": "out"} | pick({"robot": robot}, {"charger": "bay-0"}, {"resource": "dock"}) | until,
        {"event": "back"} | pick({"robot": robot}, {"charger": "bay-0"}, {"resource": "dock"}),
        {"event": "undo", "of": f"e{random.integers(60)}"},
    )
    return (
        fields
        | pick({}, {"time": round(max(now - random.exponential(15), 0))})
        | pick({}, {"id": f"e{random.integers(60)}"})
    )


def assert_survives_nonsense(seed, folder):
    random, day = np.random.default_rng(seed), as_known_at_first(unruly_day(seed, share=0.4))
    watched = Watched(day, folder, seed, chance=0.08)
    for now in np.sort(random.integers(0, 400, 25)).tolist():
        watched({"time": now, "events": [nonsense(random, day, now) for _ in range(random.integers(5))]})
    for trial in (watched.restart, watched.replan, watched.shuffle, watched.live.close):
        trial()
    plan = muster.plan(day, events=watched.log, now=400, iterations=10, chains=1, threads=1, output=folder / "plan.csv")
    assert muster.check(day, folder / "plan.csv").metrics == pytest.approx(plan.metrics)
    assert muster.show(day, plan, output=folder / "plan.html").stat().st_size
    again = muster.plan(day, start=plan, events=watched.log, now=420, iterations=10, chains=1, threads=1)
    assert again.withdrawn == ()


@pytest.mark.parametrize("seed", [*range(12), 72])  # in the last, a task is abandoned that has been filed as done
def test_nothing_that_was_accepted_makes_a_restart_a_replan_or_a_check_fail(seed, tmp_path):
    assert_survives_nonsense(seed, tmp_path)
