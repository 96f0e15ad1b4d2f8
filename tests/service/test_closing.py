"""`muster close`."""

import openpyxl
import pytest
from helpers import ROOT
from served import meters

import muster

LOG = """When,What,Order,Until
08:10,started,J1,
08:55,finished,J1,
09:10,started,J2,
09:20,abandoned,J2,
10:00,cancelled,J3,
15:40,started,J6,
16:30,finished,J6,
"""
COLUMNS = "time=When, event=What, task=Order"


def rows(file, sheet):
    header, *cells = openpyxl.load_workbook(file)[sheet].values
    return {row[0]: dict(zip(header, row)) for row in cells}


@pytest.fixture
def morning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    muster.plan(meters(tmp_path), iterations=200, output="morning.json")
    (tmp_path / "log.csv").write_text(LOG)


@pytest.mark.parametrize("from_a_replan", [False, True])
def test_a_day_is_closed_with_planned_against_actual_and_overtime(morning, cli, from_a_replan):
    log = ("--events", "log.csv", "--columns", COLUMNS)
    assert cli("plan", "day.yaml", "--start", "morning.json", *log, "--iterations", 20, "--output", "last.json")[0] == 0
    status, said = cli(
        "close", "day.yaml", *(["last.json"] if from_a_replan else ["morning.json", *log]), "--output", "day.xlsx"
    )
    assert (status, "2 done, 3 not done, 1 cancelled" in said) == (0, True)
    jobs, crews = rows("day.xlsx", "Tasks"), rows("day.xlsx", "Crews")
    shown = ("planned start", "start", "start moved by (min)", "estimate (min)", "took (min)", "late (min)", "Phone")
    assert [str(jobs["J6"][name]) for name in shown] == ["13:00:00", "15:40:00", "160", "30", "50", "40", "0471 006"]
    assert jobs["J2"]["remarks"].startswith("broken off, or nobody was home, at 09:20")
    assert (crews["west"]["tasks planned"], crews["west"]["tasks done"], crews["west"]["overtime (min)"]) == (3, 1, 0)
    assert crews["east/2"]["overtime (min)"] == pytest.approx(30 + 4.53 / 50 * 60, abs=0.1)


def test_tomorrows_sheet_has_the_users_columns_with_the_edits_and_the_new_jobs(morning, tmp_path):
    added = {
        "name": "J7",
        "position": [53.6, 8.7],
        "duration": "1 h",
        "prize": 900,
        "due": "9:30",
        "note": "Phone: 007",
    }
    log = [
        {"time": "8:30", "event": "finished", "task": "J1"},
        {"time": "8:40", "event": "edited", "task": "J2", "latest_start": "12:15", "robots": ["west"]},
        {"time": "8:50", "event": "added", "task": added | {"needs": {"meter": 1}, "after": ["J1", "J2"]}},
    ]
    muster.close("day.yaml", "morning.json", events=log, output="day.xlsx")
    left = rows("day.xlsx", "Tomorrow")
    assert [*left["J5"].values()] == [
        "J5",
        "=1+1",
        "0471 005",
        53.7,
        8.8,
        30,
        "11:00",
        "14:00",
        "P2",
        "meter",
        None,
        None,
    ]
    assert (left["J2"]["To"], left["J7"]["Priority"], left["J7"]["Phone"]) == ("12:15", "P1", "007")
    (tmp_path / "next.yaml").write_text(
        (tmp_path / "day.yaml").read_text().replace("jobs.csv", "day.xlsx\n  sheet: Tomorrow")
    )
    tasks = {task.name: task for task in muster.load_scenario("next.yaml").tasks}
    assert [*tasks] == ["J2", "J3", "J4", "J5", "J6", "J7"]
    assert (tasks["J7"].duration, tasks["J7"].due, tasks["J7"].after, tasks["J2"].robots) == (60, 570, ("J2",), ())


@pytest.mark.parametrize("example", ["utility", "factory", "week", "hospital", "plant", "wind-farm"])
@pytest.mark.parametrize("has_a_sheet", [True, False])
def test_tomorrows_sheet_gives_back_the_tasks_of_a_day_on_which_nothing_was_done(example, has_a_sheet, tmp_path):
    day = muster.load_scenario(ROOT / "examples" / example / "scenario.yaml")
    data = day.model_dump(mode="json", exclude_none=True)
    source = {"file": tmp_path / "day.xlsx", "sheet": "Tomorrow"}
    if has_a_sheet and example == "utility":
        source["columns"] = {
            "name": "Work order",
            "note": "Description",
            "release": "Window from",
            "latest_start": "Window to",
        }
        source["columns"]["prize"] = {"column": "Priority", "values": {"P1": 1000, "P2": 300, "P3": 100}}
    muster.close(day if has_a_sheet else data, muster.SchedulePlan(routes={}), events=[], now=0, output=source["file"])
    assert muster.load_scenario(data | {"tasks": source}).tasks == day.tasks


def test_a_plan_without_a_history_cannot_be_closed(morning):
    with pytest.raises(muster.InputError, match="does not say what has happened"):
        muster.close("day.yaml", "morning.json", output="day.xlsx")
