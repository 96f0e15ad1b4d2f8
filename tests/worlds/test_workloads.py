import numpy as np
import pytest

import muster

FAMILIES = [("delivery", "standard"), ("delivery", "mixed"), ("delivery", "contested"), ("schedule", "ma-at-15-5-20")]


def drawn(world, family=None, count=6, **env):
    small = {"most_robots": 12} if family == "mixed" else {}
    return muster.generate(world, family=family, count=count, env=env | small)


@pytest.mark.parametrize(("world", "family"), FAMILIES)
def test_a_family_takes_its_numbers_of_skills_and_depots(world, family):
    scenarios = drawn(world, family, skills=7, depots=4)
    assert 5 < len({skill for each in scenarios for skill in each.skills}) <= 7
    for each in scenarios:
        assert len(each.depots if world == "delivery" else {robot.position for robot in each.robots}) == 4


@pytest.mark.parametrize(("world", "family"), [FAMILIES[0], FAMILIES[3]])
@pytest.mark.parametrize("size", [1, 3])
def test_a_task_needs_the_skills_of_so_many_robots_and_can_be_done(world, family, size):
    scenarios = drawn(world, family, coalition_size=size, **({"limit": 9000} if world == "delivery" else {}))
    for each in scenarios:
        levels = sorted(sum(robot.skills.values()) for robot in each.robots)
        assert all(sum(levels[:size]) <= sum(task.needs.values()) <= sum(levels[-size:]) for task in each.tasks)
    assert muster.evaluate("dispatch", scenarios=scenarios).results[0].mean("success") == 1


@pytest.mark.parametrize(("world", "rate"), [("delivery", 0.05), ("schedule", 2.0)])
def test_tasks_arrive_at_the_rate(world, rate):
    scenarios = drawn(world, count=40, late_share=0.5, arrival_rate=rate)
    releases = [[task.release for task in each.tasks if task.release] for each in scenarios]
    assert sum(map(len, releases)) / sum(len(each.tasks) for each in scenarios) == pytest.approx(0.5, abs=0.02)
    assert sum(map(len, releases)) / sum(map(max, releases)) == pytest.approx(rate, rel=0.2)


def test_robots_fail_at_the_rate():
    robots = [robot for each in drawn("delivery", count=40, failure_rate=0.002) for robot in each.robots]
    in_service = sum(750 - sum(min(end, 750) - start for start, end in robot.outages) for robot in robots)
    assert np.sum([len(robot.outages) for robot in robots]) / in_service == pytest.approx(0.002, rel=0.2)
    assert not any(robot.outages for each in drawn("delivery", failure_rate=0) for robot in each.robots)


def test_a_coalition_cannot_outgrow_the_fleet():
    with pytest.raises(muster.InputError, match="coalition_size: found 9, but a fleet may have only 8"):
        drawn("delivery", coalition_size=9)


def test_skills_that_no_species_would_have_are_refused():
    with pytest.raises(muster.InputError, match="each of the 5 species of sa-bt-15-5-20 has one skill"):
        drawn("schedule", skills=7)


def test_ten_single_skill_species_have_a_skill_each():
    [scenario] = muster.generate("schedule", family="sa-bt-10-10-12", count=1, env={"skills": 10})
    held = [skill for robot in scenario.robots for skill, level in robot.skills.items() if level]
    assert len(held) == len(set(held)) == 10
