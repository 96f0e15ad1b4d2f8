"""Replanning on what has really happened."""

import json
import re
from functools import partial
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import CASES, job, planned_day, van
from news import Logbook

import muster
from muster.problems.kinds import SCHEDULE

RUNNING = CASES / "running"
DAY, MORNING = RUNNING / "day" / "day.yaml", RUNNING / "day" / "plan.csv"


def replan(name, start=MORNING, **options):
    return muster.plan(RUNNING / name, start=start, iterations=200, **options)


def spans(plan):
    visits = (each for route in plan.routes.values() for each in route if isinstance(each, muster.Visit))
    return {visit.task: (visit.start, visit.finish) for visit in visits}


def hours(text):
    return 60 * int(text[:-3]) + int(text[-2:])


def test_an_overrun_delays_what_follows():
    first, second, *_ = replan("day/overrun.yaml", now="9:30").routes["bob"]
    assert (first.task, first.finish) == ("e1", hours("10:10"))
    assert second.start >= hours("10:20")


def test_a_crew_that_has_not_come_has_done_nothing():
    plan = replan("day/late.yaml", now="9:30")
    assert min(visit.start for visit in plan.routes["bob"]) >= hours("10:00")
    assert "e1" in plan.unassigned


def test_work_is_abandoned_when_its_robot_breaks_down():
    assert "e1" in replan("day/broken.yaml", now="8:30").unassigned


def test_finished_jobs_that_the_scenario_has_lost_still_say_where_the_robots_are():
    done = spans(replan("day/closed-jobs-gone.yaml", now="10:22"))
    assert done["n3"][0] == done["e3"][0] == hours("10:25")


@pytest.mark.parametrize("suffix", [".json", ".csv"])
@pytest.mark.parametrize("shift", [{}, {"available_until": 999}])
def test_that_holds_for_places_without_names_too(suffix, shift, tmp_path):
    day = {"world": "schedule", "robots": [van(**shift)], "tasks": [job("a", 10), job("b", 30, after=["a"])]}
    muster.plan(day, iterations=10, output=tmp_path / f"old{suffix}")
    new = muster.plan(day | {"tasks": [job("b", 30)]}, start=tmp_path / f"old{suffix}", now=15, iterations=10)
    assert spans(new)["b"][0] == pytest.approx(31)


def test_only_the_log_says_what_has_happened():
    plan = replan("day/day.yaml", events=RUNNING / "day" / "events.csv", now="9:45")
    done = spans(plan)
    assert (done["e1"], done["n2"][1]) == ((hours("8:25"), hours("10:20")), hours("10:20"))
    assert done["e2"][0] >= hours("10:30")
    assert ("n3" in done, plan.unassigned, plan.changes) == (False, {}, 0)
    assert ("n3", "dropped") in [(change.task, change.change) for change in plan.changed]


def test_now_is_in_the_night_of_a_night_shift():
    done = spans(replan("night/s.yaml", RUNNING / "night" / "plan.json", now="01:00"))
    assert (done["b"][0], done["urgent"][0]) == (hours("22:20"), hours("25:10"))


def test_a_robot_keeps_the_task_that_is_its_short_cut_home():
    plan = replan("short-cut/s.yaml", RUNNING / "short-cut" / "plan.json", now=15)
    assert (plan.task_names(), plan.makespan) == ({"cart": ["a", "b"]}, 55)


def test_a_robot_is_where_it_was_seen():
    plan = replan("waited/s.yaml", RUNNING / "waited" / "plan.json", events=RUNNING / "waited" / "events.csv")
    assert (spans(plan)["urgent"][0], plan.travel_dist) == (hours("9:35"), 120)


def test_a_log_means_the_same_in_every_form_and_order_and_if_it_is_sent_twice(tmp_path):
    frame = pd.read_csv(RUNNING / "day" / "events.csv")
    records = [{key: value for key, value in row.items() if isinstance(value, str)} for row in frame.to_dict("records")]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, records[::-1] * 2)))
    frame.rename(columns=str.title).to_excel(tmp_path / "log.xlsx", index=False)
    logs = [RUNNING / "day" / "events.csv", frame, frame.to_dict("records"), records]
    first, *others = (replan("day/day.yaml", events=log) for log in [*logs, *tmp_path.glob("log.*")])
    assert first.now == hours("9:40")
    assert all(other == first for other in others)


def event(time, kind, task=None, **fields):
    return {"time": time, "event": kind, "task": task} | fields


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ([event("8:10", "started", "n1"), event("8:30", "started", "n2")], r"two tasks.*'n1' started.*'n2' started"),
        ([event("8:00", "out", robot="ann"), event("8:10", "started", "n1")], r"'ann' out.*'n1' started"),
        ([event("9:10", "finished", "n1"), event("9:30", "started", "n1")], r"'n1' finished.*'n1' started"),
        ([event("9:10", "started", "n9")], "unknown task 'n9'"),
        ([event("9:10", "at", robot="cat", position=[0, 0])], "unknown robot 'cat'"),
        ([event("9:10", "begun", "n1")], "found 'begun'"),
        ([event("9:10", "cancelled", "n1", until="9:20")], "has no `until`"),
        ([event("910", "started", "n1")], "ambiguous"),
    ],
)
def test_a_log_that_cannot_be_true_is_refused(log, words, cli, tmp_path):
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, log)))
    status, said = cli("plan", DAY, "--start", MORNING, "--events", tmp_path / "log.jsonl")
    assert status == 2
    assert re.search(words, said), said


def test_a_team_may_stand_under_robot():
    plan = replan("day/day.yaml", events=[event("9:20", "started", "n1", robot="ann|bob")])
    assert plan.teams()["n1"] == ["ann", "bob"]


def test_facts_that_break_wishes_are_kept_and_listed():
    plan = replan("day/day.yaml", events=[event("9:20", "started", "n1", robots="bob")])
    assert plan.teams()["n1"] == ["bob"]
    assert muster.check(DAY, plan).warnings == (
        "before `now`, task 'n1' starts at 09:20, after its `latest_start` of 09:00",
    )


def test_work_that_outlasts_its_expected_finish_is_still_going_on():
    plan = replan("day/day.yaml", events=[event("8:10", "started", "n1")], now="9:50")
    assert spans(plan)["n1"] == (hours("8:10"), hours("9:50"))


def test_a_robot_that_is_out_stops_where_it_is_until_it_is_back():
    log = [event("8:04", "out", robot="ann")]
    out = replan("day/day.yaml", events=log, now="8:30")
    back = replan("day/day.yaml", out, events=[*log, event("8:40", "back", robot="ann")])
    assert out.routes["ann"] == ()
    assert (back.routes["ann"][0].task, back.routes["ann"][0].start) == ("n1", hours("8:46"))


@pytest.mark.parametrize("has_events", [True, False])
def test_the_checker_does_not_take_history_on_trust(has_events):
    data = replan("day/day.yaml", now="10:00").model_dump()
    data["routes"]["bob"][1]["start"] = hours("8:40")
    verdict = muster.check(DAY, muster.SchedulePlan(**data | ({} if has_events else {"events": ()})))
    assert ("'e2' started at 09:20" if has_events else "two tasks at once") in verdict.problems[0]


def test_work_is_not_brought_forward_only_because_a_job_is_cancelled():
    plan = replan("day/day.yaml", events=[event("8:00", "cancelled", "n2")])
    assert (spans(plan)["n3"][0], plan.moves) == (hours("10:25"), 0)


def test_a_replan_with_no_news_and_a_pin_leave_most_of_a_day_alone():
    [day] = muster.generate("schedule", family="field-day", count=1)
    old = muster.plan(day, iterations=8000, chains=1)
    assert len(muster.plan(day, start=old, now=660, iterations=4000, chains=1).changed) <= 2
    data, teams = day.model_dump(), old.teams()
    task = next(task for task in data["tasks"] if task["needs"] == {"line": 1} and task["name"] in teams)
    task["robots"] = ["line-2" if teams[task["name"]] == ["line-1"] else "line-1"]
    assert 1 <= muster.plan(data, start=old, iterations=4000, chains=1).changes <= 1 + len(teams) / 10


def test_check_lists_what_an_edit_has_changed(cli, tmp_path):
    (tmp_path / "new.csv").write_text("robot,task\nann,n1\nann,n2\nbob,e1\nbob,e2\nbob,n3\n")
    status, said = cli("check", DAY, tmp_path / "new.csv", "--against", MORNING)
    assert status == 0
    assert "changed e3: dropped; was bob at 10:25\nchanged n3: now bob at 10:45; was ann at 10:25" in said
    assert "cost difference: +514.38" in said


def test_each_remedy_works_when_it_is_taken():
    tasks = [job("a", 10, 50, prize=900, latest_start=10), job("b", -10, 20, prize=500, latest_start=30)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van()], "tasks": tasks}
    reason = muster.plan(day, iterations=200).unassigned["b"]
    assert "It would displace 'a', at 400 more cost; or fit if its window closed 50 later" in reason
    tasks[1]["latest_start"] += 50
    assert not muster.plan(day, iterations=200).unassigned
    day["robots"] = [van(available_until=100)]
    assert "fit if 'van' worked 10 longer" in muster.plan(day, iterations=200).unassigned["b"]
    day["robots"] = [van(range=30)]
    assert "fit if 'van' had 10 more `range`" in muster.plan(day, iterations=200).unassigned["b"]


def test_the_page_and_the_workbook_show_history_changes_and_a_robot_that_has_left(tmp_path):
    data = muster.load_scenario(DAY).model_dump()
    data["robots"] = data["robots"][:1]
    plan = muster.plan(data, start=MORNING, now="9:15", iterations=200, output=tmp_path / "day.xlsx")
    book = openpyxl.load_workbook(tmp_path / "day.xlsx")
    assert [cell.value for cell in book["bob"][2]][1:3] == ["job", "e1"]
    assert book["bob"]["C2"].font.italic
    assert ("e2", "bob at 09:20") in [(row[0], row[2]) for row in book["Changes"].values]
    page = muster.show(data, tmp_path / "day.xlsx", output=tmp_path / "day.html").read_text()
    assert all(text in page for text in ("no longer in the scenario", 'class="history"', "was bob at 09:20"))
    assert muster.check(data, tmp_path / "day.xlsx").metrics["cost"] == pytest.approx(plan.cost)


def test_an_old_plan_that_has_a_late_task_and_a_stranded_one_loses_both():
    tasks = [job("late", 10, latest_start=5), job("first", 1, needs={"weld": 1}), job("stranded", 2, after=["first"])]
    robots = [van(), van("other"), van("welder", skills={"weld": 1}, available_until=1)]
    day = {"world": "schedule", "robots": robots, "tasks": tasks}
    old = muster.SchedulePlan(routes={"van": ["late"], "other": ["stranded"]})
    assert muster.plan(day, start=old, iterations=10).unassigned.keys() == {"late", "first", "stranded"}


def test_a_task_that_was_done_before_its_predecessor_does_not_disturb_other_lags():
    tasks = [job("missed", 50, latest_start=1), job("early", 1, after=["missed"]), job("a", 2)]
    tasks.append(job("b", 3, after=[{"task": "a", "max": 5}]))
    day = {"world": "schedule", "robots": [van()], "tasks": tasks}
    plan = muster.plan(day, events=[event(2, "finished", "early", robots=["van"])], now=2, iterations=10)
    assert (plan.starts(), [*plan.unassigned]) == ({"early": 1, "a": 3, "b": 5}, ["missed"])


def log_random_news(log, random, day, plan, since, now):
    """Logs what a fleet that roughly follows the plan might report."""
    for time in np.unique(random.uniform(since, now, 6).round(1).clip(since, now)).tolist():
        choices = [*possible_news(log, random, day, plan, time)]
        choices[random.integers(len(choices))]()


def possible_news(log, random, day, plan, time):
    """Yields a function for each event that can be true now. Starts and finishes are the most common."""
    robot = str(random.choice([robot.name for robot in day.robots]))
    for task, team in plan.teams().items():
        if log.may_start(task, team, time):
            yield partial(log.start, time, task, team)
            if random.random() < 0.3:
                yield partial(log.end, time, str(random.choice(["finished", "finished", "cancelled"])), task)
    for task in log.under_way:
        for how in ["finished"] * 4 + ["abandoned", "cancelled"]:
            yield partial(log.end, time, how, task)
    if log.is_out(robot, time):
        yield partial(log.bring_back, time, robot)
    else:
        yield partial(log.take_out, time, robot, time + 3 if random.random() < 0.5 else None)
    yield partial(log.note, time, "at", robot=robot, position=str(random.choice(list("ABCDE"))))
    yield partial(log.note, time, "added", task={"name": f"new-{time}", "position": "A", "duration": 1, "prize": 9})


def assert_holds_together(day, plan, facts):
    """`plan` has had the checker pass it already."""
    work = {(each.task, each.time): each for each in plan.events if each.event in ("started", "finished") and each.task}
    assert facts.items() <= work.items()
    begun = {task for task, _ in work}
    for route in plan.routes.values():
        visits = [each for each in route if isinstance(each, muster.Visit)]
        assert all(earlier.finish <= later.start + 1e-9 for earlier, later in pairwise(visits))
        assert all(visit.start >= plan.now - 1e-9 for visit in visits if visit.task not in begun)
    items = (item for each in SCHEDULE.programme(day, plan).itineraries for item in each.items)
    assert sum(item.distance or 0 for item in items) == pytest.approx(plan.travel_dist)
    return work


@pytest.mark.parametrize("seed", range(40))
def test_a_chain_of_replans_keeps_its_facts(seed, tmp_path):
    day, plan = planned_day(seed, 5, 14, share=0.2)
    random, log, facts = np.random.default_rng(seed), Logbook(), {}
    for since, now in pairwise([0, 4, 9, 15]):
        if seed % 4:
            log_random_news(log, random, day, plan, since + 0.1, now)
        path = tmp_path / f"{now}{'.csv' if seed % 2 else '.json'}"
        new = muster.plan(
            day, start=plan, events=log.events if seed % 4 else None, now=now, iterations=100, output=path
        )
        facts = assert_holds_together(day, new, facts)
        assert muster.check(day, path).metrics == pytest.approx(new.metrics)
        muster.show(day, path, output=tmp_path / "page.html", force=True)
        plan = new
