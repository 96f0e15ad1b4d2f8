"""Logs that are corrected, promises that are kept, and the end of the day."""

import openpyxl
import pytest
from helpers import CASES, job, van

import muster

LIVE = CASES / "live"
DAY = LIVE / "corrected-log" / "d.yaml"


def replan(start, *rows, day=DAY, **options):
    log = [{"time": time, "event": kind, "task": task} for time, kind, task in map(str.split, rows)]
    return muster.plan(day, start=start, events=log, iterations=100, **options)


@pytest.fixture(scope="module")
def morning():
    return muster.plan(DAY, iterations=100)


def test_a_correction_that_could_be_a_continuation_is_refused(morning, cli, tmp_path):
    replan(morning, "8:05 cancelled J2", output=tmp_path / "typo.csv")
    command = (
        "plan",
        DAY,
        "--start",
        tmp_path / "typo.csv",
        "--events",
        DAY.with_name("log-corrected.csv"),
        "--iterations",
        50,
    )
    status, said = cli(*command)
    assert (status, "`--events-are all`" in said) == (2, True)
    assert "Withdrawn: 'J2' cancelled at 08:05, so J2 is back" in cli(*command, "--events-are", "all")[1]
    assert "1 in all: 1 planned" in cli(*command, "--events-are", "new")[1]


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
def test_a_corrected_log_wins_over_the_plans_copy(morning, suffix, tmp_path):
    first = next(visit.task for visit in morning.routes["A"])
    replan(morning, f"8:20 started {first}", "8:25 cancelled J2", output=tmp_path / f"typo{suffix}")
    plan = replan(tmp_path / f"typo{suffix}", f"8:20 started {first}", f"8:55 finished {first}")
    assert ([event.task for event in plan.withdrawn], len(plan.teams())) == (["J2"], 3)
    assert plan.starts() == replan(morning, f"8:20 started {first}", f"8:55 finished {first}").starts()


def test_a_log_of_only_the_new_events_continues_the_day(morning):
    plan = replan(replan(morning, "8:05 cancelled J2"), "8:30 cancelled J3")
    assert (plan.withdrawn, [*plan.teams()]) == ((), ["J1"])


def test_a_sheet_can_undo_and_edit(morning, tmp_path):
    rows = [
        "id,time,event,task,of,latest_start,prize",
        "7,8:05,cancelled,J2,,,",
        ",8:06,undo,,7,,",
        ",8:07,edited,J3,,8:10,5",
    ]
    (tmp_path / "log.csv").write_text("\n".join(rows))
    plan = muster.plan(DAY, start=morning, events=tmp_path / "log.csv", iterations=100)
    assert ([*plan.unassigned], "J2" in plan.teams()) == (["J3"], True)
    (tmp_path / "log.csv").write_text("\n".join([*rows[:2], ",8:06,undo,,8,,"]))
    with pytest.raises(muster.InputError, match="unknown id '8'"):
        muster.plan(DAY, start=morning, events=tmp_path / "log.csv")


def test_columns_that_a_sheet_has_for_its_own_ends_stay_notes(morning, tmp_path, capsys):
    (tmp_path / "log.csv").write_text(
        "id,time,event,task,duration\nticket,8:05,cancelled,J2,30\nticket,8:06,cancelled,J3,\n"
    )
    assert [*muster.plan(DAY, start=morning, events=tmp_path / "log.csv", iterations=10).teams()] == ["J1"]
    assert "`cancelled` has no `duration`, so that is kept as a note" in capsys.readouterr().err


def test_late_news_changes_what_an_earlier_replan_had_guessed():
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van()], "tasks": [job("a", 50)]}
    at_40 = muster.plan(day, start=muster.plan(day, iterations=10), events=[], now=40, iterations=10)
    late = [{"time": 10, "event": "out", "robot": "van", "until": 25}]
    assert muster.plan(day, start=at_40, events=late, iterations=10).starts() == {"a": 65}


def test_after_an_overrun_a_crew_keeps_its_order():
    day = LIVE / "in-order" / "s.yaml"
    old = muster.plan(day, iterations=100)
    plan = muster.plan(day, start=old, events=day.with_name("e.csv"), iterations=300)
    assert ([plan.starts()[task] - old.starts()[task] for task in "bcd"], plan.travel_dist) == ([50] * 3, 20)


@pytest.mark.parametrize("prize", [None, 60])
@pytest.mark.parametrize("overrun", [20, 100, 300])
def test_that_holds_for_any_lengths_and_a_longer_wait_costs_more(prize, overrun):
    tasks = [job(f"t{n}", 5 * n, duration, prize=prize) for n, duration in enumerate([30, 90, 10, 10, 10], 1)]
    day = {
        "world": "schedule",
        "objective": {"travel": 1},
        "robots": [van(available_from="8:00", returns=False)],
        "tasks": tasks,
    }
    old = muster.plan(day, iterations=200)
    plans = [
        muster.plan(
            day,
            start=old,
            events=[{"time": 485, "event": "started", "task": "t1", "until": 515 + more}],
            iterations=300,
        )
        for more in (overrun, overrun + 10)
    ]
    assert plans[0].task_names() == old.task_names()
    assert plans[0].cost < plans[1].cost


def test_a_window_that_is_at_stake_does_change_the_order():
    tasks = [job("a", 5, 45), job("b", 10, 45), job("c", 15, 45, latest_start="10:10")]
    day = {
        "world": "schedule",
        "objective": {"travel": 1},
        "robots": [van(available_from="8:00", returns=False)],
        "tasks": tasks,
    }
    plan = replan(muster.plan(day, iterations=100), "8:05 started a", "9:40 finished a", day=day)
    assert plan.task_names() == {"van": ["a", "c", "b"]}


def test_the_evening_says_what_went_otherwise():
    day = LIVE / "evening" / "e.yaml"
    old = muster.plan(day, iterations=100)
    plan = muster.plan(day, start=old, events=day.with_name("cl.csv"), now="18:00", iterations=100)
    verdict = muster.check(day, plan, against=old)
    moved = next(change for change in verdict.changed if change.task == "J1")
    assert (moved.was.robots, moved.was.start, moved.is_.robots, moved.is_.start) == (("A",), 490, ("B",), 840)
    assert "40 min of overtime" in verdict.warnings[0]
    assert (plan.makespan, "it had to start by 10:00" in plan.unassigned["J2"]) == (17 * 60 + 10, True)


def test_the_same_routes_cost_the_same():
    day = LIVE / "cost-difference" / "e.yaml"
    first = muster.plan(day, start=muster.plan(day, iterations=100), events=day.with_name("o.csv"), iterations=100)
    assert (
        muster.check(day, muster.plan(day, start=first, now="8:00", iterations=100), against=first).cost_difference == 0
    )


@pytest.mark.parametrize("log", ["e.csv", "e.xlsx"])
def test_a_cell_that_shows_a_percentage_is_one(log):
    plan = muster.plan(LIVE / "percent-cell" / "s.json", events=LIVE / "percent-cell" / log, iterations=10)
    assert (plan.events[0].charge, plan.task_names()) == ("80%", {"v": ["a"]})


def test_so_is_one_in_a_sheet_of_robots(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["name", "x", "y", "speed", "battery:capacity", "battery:charge", "battery:reserve"],
        ["v", 0, 0, 1, 200, 0.8, "10%"],
    ):
        book.active.append(row)
    book.active["F2"].number_format = "0%"
    book.save(tmp_path / "robots.xlsx")
    battery = (
        muster.load_scenario({"world": "schedule", "robots": str(tmp_path / "robots.xlsx"), "tasks": []})
        .robots[0]
        .battery
    )
    assert (battery.charge, battery.reserve) == (160, 20)


def with_jobs(tmp_path, *rows, header="pickup"):
    (tmp_path / "jobs.csv").write_text("\n".join([f"name,x,y,duration,{header},delivers", *rows]))
    capacity = {"totes": 3} if ":" in header else 3
    return muster.load_scenario(
        {"world": "schedule", "robots": [van(capacity=capacity)], "tasks": str(tmp_path / "jobs.csv")}
    )


@pytest.mark.parametrize("header", ["pickup", "pickup:totes"])
def test_a_drop_off_may_have_its_amount_with_a_minus(header, tmp_path):
    signed, plain = (
        with_jobs(tmp_path, "get,1,0,1,2,", f"put,2,0,1,{amount},get", header=header) for amount in ("-2", "")
    )
    assert signed.tasks == plain.tasks
    assert with_jobs(tmp_path, "put,2,0,1,-2,", header=header).tasks[0].delivery in (2, {"totes": 2})
    with pytest.raises(muster.InputError, match=r"line 3: it drops 1( of totes)?, but 'get' picks up 2"):
        with_jobs(tmp_path, "get,1,0,1,2,", "put,2,0,1,-1,get", header=header)


def test_a_drop_off_cannot_leave_one_kind_on_board(tmp_path):
    with pytest.raises(muster.InputError, match="it drops 0 of kg, but 'get' picks up 9"):
        with_jobs(tmp_path, "get,1,0,1,2,9,", "put,2,0,1,-2,,get", header="pickup:totes,pickup:kg")


def test_a_second_end_of_a_task_may_be_a_correction(morning):
    start = replan(morning, "8:10 started J1", "8:40 finished J1")
    with pytest.raises(muster.InputError, match="`--events-are all`"):
        replan(start, "8:45 finished J1")


def test_a_truth_value_is_no_reading():
    day = {"world": "schedule", "robots": [van(battery={"capacity": 9, "per_distance": 1})], "tasks": [job("a", 1)]}
    with pytest.raises(muster.InputError, match="charge: expected a number, found True"):
        muster.plan(day, events=[{"time": 1, "event": "at", "robot": "van", "charge": True}])


THREE = {
    "world": "schedule",
    "objective": {"travel": 1},
    "robots": [van(available_until=200)],
    "tasks": [job("a", 10, 10), job("b", 20, 10, release=60), job("c", 30, 10, release=100)],
}


def test_correcting_a_time_that_was_far_too_late_gives_the_day_back():
    first = muster.plan(THREE, iterations=50)
    typo = replan(first, "10 started a", "920 finished a", day=THREE)
    corrected, clean = (replan(start, "10 started a", "20 finished a", day=THREE) for start in (typo, first))
    assert (set(typo.unassigned), corrected.now, corrected.unassigned) == ({"b", "c"}, 20, {})
    assert (corrected.starts(), corrected.cost) == (clean.starts(), clean.cost)


def test_nobody_is_rung_about_a_start_that_was_only_a_typo():
    first = muster.plan(THREE, iterations=50)
    typo = replan(first, "10 started c", "20 finished c", day=THREE, now=25)
    corrected = replan(typo, "10 started a", "20 finished a", day=THREE, events_are="all")
    assert "c" not in {change.task for change in corrected.changed}


def test_a_report_that_names_nobody_does_not_end_an_outage():
    log = [{"time": 5, "event": "out", "robot": "van", "until": 90}, {"time": 30, "event": "finished", "task": "b"}]
    with pytest.raises(muster.InputError, match="'van' was to do it, and is out"):
        muster.plan(THREE, start=muster.plan(THREE, iterations=50), events=log, iterations=50)


@pytest.mark.parametrize("separator", ["|", ";", ", "])
def test_negative_goods_of_several_kinds_are_delivered_with_any_separator(tmp_path, separator):
    (tmp_path / "tasks.csv").write_text(f'name,x,y,duration,pickup\nput,2,0,1,"totes=-2{separator}kg=-9"')
    robots = [van(capacity={"totes": 5, "kg": 50})]
    day = muster.load_scenario({"world": "schedule", "robots": robots, "tasks": str(tmp_path / "tasks.csv")})
    assert day.tasks[0].delivery == {"totes": 2, "kg": 9}
