"""Files as people really write them. Each gives the result that was meant, or a refusal that names the cause."""

import csv
import datetime
import json
import re
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from helpers import CASES

import muster

MISREAD = CASES / "misread"
VAN = "world: schedule\nrobots: [{name: van, position: [0, 0], speed: 1}]\n"
MORNING = VAN.replace("speed: 1", "speed: 1, available_from: 8:00")
NIGHT = VAN.replace("speed: 1", "speed: 1, available_from: 22:00, available_until: 6:00 +1d")


def case(name):
    return muster.load_scenario(MISREAD / name / "s.yaml")


def itineraries(scenario, plan, folder):
    path = muster.show(scenario, plan, output=folder / "shown.csv", force=True)
    return {row["name"]: row for row in csv.DictReader(path.read_text().splitlines()) if row["activity"] == "job"}


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("four-digit-time", r"j.csv, line 2: tasks\[a\].release: '0830' is ambiguous.* as in 08:30.*`time_unit"),
        ("dotted-time", "'13.30' is ambiguous.* as in 13:30"),
        ("excel-fraction", "row 3: .*'0.5625' is ambiguous.* as in 13:30"),
        ("zone-and-none", "of '8:00' and '2026-06-01T14:00Z', only one has a time zone.*`time_zone"),
        ("thousands", "line 2: prize: '1.250' is ambiguous; write 1250 or 1.2500"),
        ("null-island", "line 3: .*task 'b' is at 0, 0, which is 6,0.. km from the rest. A failed geocoding"),
        ("hidden-row", "row 3: .*Do hidden rows count.*`hidden_rows: keep` or `hidden_rows: skip`"),
        ("uncalculated", "row 2: the formula in D2 has no result"),
        ("cell-error", "row 2: skills: found '#N/A', the error of a formula"),
        ("date-cell", "'2026-03-02' is ambiguous: the start of that day, or its end"),
    ],
)
def test_a_case_is_refused_with_its_cause(name, complaint, cli):
    status, said = cli("plan", MISREAD / name / "s.yaml")
    assert status == 2
    assert re.search(complaint, said), said


@pytest.mark.parametrize(
    ("name", "table", "field", "values"),
    [
        ("night-release", "tasks", "release", [26 * 60, 25 * 60]),
        ("due-after-midnight", "tasks", "due", [24.5 * 60]),
        ("rate-unit", "robots", "rate", [2 / 60]),
        ("minutes-seconds", "tasks", "duration", [5.5, 12]),
        ("west", "tasks", "position", [(40.8, -73.9)]),
        ("total-hafen", "tasks", "name", ["Shell Nord", "Total Hafen", "Esso"]),
        ("hidden-sheet", "tasks", "name", ["a"]),
        ("past-midnight-cell", "tasks", "deadline", [1560]),
        ("cell-unit", "tasks", "duration", [90]),
        ("cell-escape", "tasks", "needs", [{"lift": 1, "line": 1}]),
        ("padded-id", "tasks", "name", ["00007"]),
    ],
)
def test_a_case_is_read_as_it_was_meant(name, table, field, values):
    assert [getattr(entry, field) for entry in getattr(case(name), table)] == values


def test_two_breaks_in_a_cell_are_two():
    assert [(pause.release, pause.duration) for pause in case("two-breaks").robots[0].breaks] == [(600, 15), (720, 30)]


def test_all_tables_may_be_in_one_workbook():
    assert muster.plan(case("one-book"), iterations=10).makespan == 26


def test_a_plan_whose_dates_a_spreadsheet_has_rewritten_is_valid(tmp_path):
    text = (MISREAD / "resaved" / "plan.csv").read_text()
    for date in ("3/2/2026", "02.03.2026", "02/03/26", "2026/3/2"):
        (tmp_path / "plan.csv").write_text(text.replace("3/2/2026", date))
        verdict = muster.check(case("resaved"), tmp_path / "plan.csv")
        assert (verdict.valid, verdict.warnings, verdict.metrics["makespan"]) == (True, (), 540)


@pytest.mark.parametrize(("name", "start"), [("edited-start", "14:00"), ("sorted-plan", "08:30")])
def test_a_stated_start_stands_in_every_output(name, start, tmp_path):
    scenario, plan = case(name), MISREAD / name / "plan.csv"
    assert muster.check(scenario, plan).warnings == ()
    assert itineraries(scenario, plan, tmp_path)["c"]["start"] == start
    book = muster.show(scenario, plan, output=tmp_path / "day.xlsx")
    assert itineraries(scenario, book, tmp_path)["c"]["start"] == start
    page = muster.show(scenario, plan, output=tmp_path / "day.html").read_text()
    assert f'["When", "{start} to ' in page


def test_a_stated_start_delays_the_team_and_what_follows_and_may_break_a_window(tmp_path):
    day = yaml.safe_load(VAN.replace("name: van", "name: van, count: 2"))
    day["tasks"] = [
        {"name": "a", "position": [1, 0], "duration": 5, "team_size": 2},
        {"name": "b", "position": [2, 0], "duration": 5, "latest_start": 50},
    ]

    def check(start):
        routes = {"van-1": [{"task": "a", "start": start}], "van-2": ["a", "b"]}
        return muster.check(day, muster.SchedulePlan(routes=routes))

    assert (check(0).metrics["makespan"], check(40).metrics["makespan"]) == (14, 53)
    assert "'b' starts at 51, after its `latest_start`" in check(45).problems[0]


def test_a_stated_break_is_kept_and_a_start_in_json_may_be_a_clock_time(tmp_path):
    day = yaml.safe_load(VAN) | {"tasks": [{"name": "a", "position": [1, 0], "duration": 5}]}
    day["robots"][0] |= {"available_from": "8:00", "breaks": "lunch 11:00-14:00 duration=30"}
    routes = {"van": [{"break": "lunch", "start": "13:00"}, {"task": "a", "start": "13:10"}]}
    (tmp_path / "plan.json").write_text(json.dumps({"routes": routes}))
    assert itineraries(day, tmp_path / "plan.json", tmp_path)["a"]["start"] == "13:30"


def test_an_edited_itinerary_is_refused_until_the_plan_has_the_edit_too(tmp_path):
    scenario = case("edited-itinerary")
    with pytest.raises(muster.InputError, match="'Itineraries' has been edited, but only the sheet 'Plan' counts"):
        muster.check(scenario, MISREAD / "edited-itinerary" / "plan.xlsx")

    muster.plan(scenario, iterations=50, output=(path := tmp_path / "day.xlsx"))

    def start_b_later(*titles):
        book = openpyxl.load_workbook(path)
        for sheet in (sheet for sheet in book if sheet.title in titles):
            header = [cell.value for cell in sheet[1]]
            for row in (row for row in sheet.iter_rows() if "b" in [cell.value for cell in row]):
                row[header.index("start")].value = datetime.time(15)
        book.save(path)

    start_b_later("Itineraries", "van", "truck")
    with pytest.raises(muster.InputError, match="has been edited"):
        muster.check(scenario, path)
    start_b_later("Plan")
    assert itineraries(scenario, path, tmp_path)["b"]["start"] == "15:00"


def test_crews_read_their_own_clocks_across_summer_time(tmp_path):
    scenario = case("summer-time")
    plan = muster.plan(scenario, iterations=10, output=tmp_path / "plan.csv")
    assert plan.routes["van"][0].start == (24 + 8) * 60  # that night is an hour short
    job = itineraries(scenario, tmp_path / "plan.csv", tmp_path)["a"]
    assert (job["leave"], job["start"]) == ("22:00", "2026-03-29 09:00")
    assert muster.load_scenario(scenario.model_dump(mode="json")) == scenario
    text = (tmp_path / "plan.csv").read_text()
    (tmp_path / "plan.csv").write_text(text.replace("2026-03-29 09:00+02:00", "2026-03-29 10:00"))
    assert "starts at 2026-03-29 10:00, after" in muster.check(scenario, tmp_path / "plan.csv").problems[0]


@pytest.mark.parametrize(
    ("date", "release", "minutes"),
    [
        ("2026-03-28", "9:00 +1d", 32 * 60),
        ("2026-10-24", "2026-10-25 09:00", 34 * 60),
        ("2026-10-24", "2026-10-25 02:30+01:00", 27.5 * 60),
        (None, "2026-06-01T14:00Z", 16 * 60),
    ],
)
def test_times_are_in_the_scenarios_zone(load, date, release, minutes):
    top = f"time_zone: europe/berlin\ndate: {date or ''}\n"
    scenario = load(f"{top}{MORNING}tasks: [{{name: a, position: [0, 0], duration: 1, release: '{release}'}}]")
    assert (scenario.robots[0].available_from, scenario.tasks[0].release) == (480, minutes)


def job(fields):
    return f"tasks: [{{name: a, position: [0, 0], duration: 1, {fields}}}]\n"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (VAN + job("release: 0830"), "'0830' is ambiguous"),
        (MORNING + job("due: 9"), "'9' is ambiguous.* as in 09:00"),
        (MORNING + job("release: 0") + "limit: 1700", "limit: '1700' is ambiguous"),
        (MORNING.replace("8:00", "8:00, breaks: 1200-1230") + job("release: 0"), "'1200' is ambiguous"),
        (NIGHT + job("deadline: 7:00"), r"'7:00' is ambiguous: before the work begins at 22:00.* 7:00 \+1d"),
        (VAN.replace("1}", "1, available_from: 22:00}") + job("release: 1:00"), r"1:00 \+1d"),
        (VAN + job("release: 23:00, due: 0:30"), r"long before its `release`.* 0:30 \+1d"),
        (VAN + job("release: 2026-10-25 02:30") + "time_zone: Europe/Berlin", "the clocks change in that hour"),
        (VAN + job("release: 2026-03-29 02:30") + "time_zone: Europe/Berlin", "the clocks change in that hour"),
        (VAN + job("release: 8:00") + "time_zone: Berlin/Europe", "unknown time zone"),
        (VAN + job("release: 2026-03-02 08:00+01:00, due: 2026-03-02 18:00+05:00"), "no one clock shows both"),
        (MORNING + job("deadline: 1900-01-01 02:00"), "past midnight"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_time_that_could_be_another_is_refused(load, text, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        load(text)


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        (MORNING + job("release: 510") + "time_unit: minutes", 510),
        (MORNING + job("release: 0:00"), 0),
        (MORNING + job("release: 7:30"), 450),
        (NIGHT + job("release: 21:00"), 21 * 60),
        (NIGHT + job("release: 9:00"), 9 * 60),
        (NIGHT + job("release: 2:00 +0d"), 120),
        (NIGHT + job("release: 2:00") + "date: 2026-03-02", 26 * 60),
    ],
    ids=lambda text: str(text)[-40:],
)
def test_a_time_is_on_the_day_that_was_meant(load, text, minutes):
    assert load(text).tasks[0].release == minutes


def test_a_night_shift_has_its_breaks_its_late_crews_and_now_in_that_night(load):
    late = "{name: late, position: [0, 0], speed: 1, available_from: 1:00, available_until: 5:00}"
    scenario = load(NIGHT.replace("+1d}", f"+1d, breaks: 23:45-0:15}}, {late}") + job("release: 3:00"))
    assert (scenario.robots[0].breaks[0].duration, scenario.robots[1].available_from) == (30, 25 * 60)
    plan = muster.plan(scenario, iterations=10)
    assert muster.plan(scenario, start=plan, now="01:00", iterations=10).now == 25 * 60
    with pytest.raises(muster.InputError, match="now: '11' is ambiguous"):
        muster.plan(scenario, start=plan, now=11)


@pytest.mark.parametrize(
    ("header", "cell", "field", "value"),
    [
        ("Duration (hh:mm)", "45:00", "duration", 2700),
        ("Duration (mm:ss)", "00:05:30", "duration", 5.5),
        ("Duration (s)", "90", "duration", 1.5),
        ("duration,Release (hhmm)", "1,830", "release", 510),
        ("duration,Release (hh.mm)", "1,13.30", "release", 810),
        ("duration,Prize (€)", "1,40", "prize", 40),
    ],
)
def test_a_unit_in_a_header_is_understood(load, header, cell, field, value):
    scenario = load(MORNING + "tasks: tasks.csv", tasks=f"name,x,y,{header}\na,0,0,{cell}\n")
    assert getattr(scenario.tasks[0], field) == value


@pytest.mark.parametrize(
    ("header", "cells", "complaint"),
    [
        ("Duration (min),lat,lon", "5:30,1,1", "'5:30' is ambiguous under 'min'"),
        ("duration,lat (rad),lon", "1,1,1", "the unit 'rad' is not understood"),
        ("duration,lat,lon (W)", "1,1,-1", "'-1' is ambiguous under 'W'"),
        ("duration,lat,lon,Release (UTC)", "1,1,1,8:00", "the unit 'UTC' is not understood"),
        ("duration,lat,lon,Prize (thousands)", "1,1,1,2", "the unit 'thousands' is not understood"),
    ],
)
def test_a_unit_in_a_header_is_otherwise_refused(load, header, cells, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        load(VAN + "tasks: tasks.csv", tasks=f"name,{header}\na,{cells}\n")


def test_a_header_that_ends_in_a_unit_counts_where_the_scenario_has_units(load):
    sheet = "tasks: {file: tasks.csv, columns: {duration: job_hours}}"
    durations = [load(top + sheet, tasks="name,x,y,job_hours\na,0,0,2\n").tasks[0].duration for top in (MORNING, VAN)]
    assert durations == [120, 2]


def test_all_goods_are_in_one_unit(tmp_path):
    folder = shutil.copytree(MISREAD / "rate-unit", tmp_path / "case")
    text = (folder / "s.yaml").read_text()
    assert muster.load_scenario(yaml.safe_load(text.replace("4}", "4 tonnes}")) | {"robots": folder / "r.csv"})
    with pytest.raises(muster.InputError, match="found '4 kg', but other goods are in 't'"):
        muster.load_scenario(yaml.safe_load(text.replace("4}", "4 kg}")) | {"robots": folder / "r.csv"})


@pytest.mark.parametrize("between", [", ", ",", "; ", "\n", " and ", " / "])
def test_breaks_may_be_listed_as_people_do(between):
    day = yaml.safe_load(VAN + job(""))
    day["robots"][0]["breaks"] = f"10:00-10:15{between}12:00-12:30"
    assert [pause.duration for pause in muster.load_scenario(day).robots[0].breaks] == [15, 30]
    day["robots"][0]["breaks"] = "10:00-10:15 12:00-12:30"
    with pytest.raises(muster.InputError, match="more than one span"):
        muster.load_scenario(day)


@pytest.mark.parametrize(
    ("stray", "complaint"), [("8.7,53.6", "look swapped"), ("-53.6,8.7", "latitude's sign"), ("40.7,-74", None)]
)
def test_a_place_is_refused_only_if_a_slip_explains_how_far_off_it_is(load, stray, complaint):
    fleet = VAN.replace("[0, 0]", "[53.55, 8.58]") + "tasks: tasks.csv"
    tasks = f"name,lat,lon,duration\na,53.6,8.7,1\nb,{stray},1\n"
    if complaint is None:
        assert len(load(fleet, tasks=tasks).tasks) == 2
        return
    with pytest.raises(muster.InputError, match=f"task 'b'.*{complaint}"):
        load(fleet, tasks=tasks)


@pytest.mark.parametrize(("answer", "names"), [("keep", ["a", "cancelled"]), ("skip", ["a"])])
def test_hidden_rows_count_or_not_as_the_user_says(answer, names):
    tasks = {"file": MISREAD / "hidden-row" / "hidden.xlsx", "hidden_rows": answer}
    assert [task.name for task in muster.load_scenario(yaml.safe_load(VAN) | {"tasks": tasks}).tasks] == names


@pytest.mark.parametrize(
    ("field", "value", "number_format", "expected"),
    [
        ("name", 17, '"WO-"0000', "WO-0017"),
        ("prize", 1250.5, '#,##0.00\\ "€";[Red]-#,##0.00\\ "€"', 1250.5),
        ("prize", 40, "_-[$$-409]* #,##0_-", 40),
        ("duration", 90, '0\\ "s"', 1.5),
        ("release", 830, '00":"00', 510),
        ("release", 1.5, "[h]:mm", 2160),
        ("release", 0.354166666666667, "h:mm AM/PM", 510),
    ],
)
def test_a_cell_is_read_as_it_shows(tmp_path, field, value, number_format, expected):
    cells = {"name": "a", "x": 0, "y": 0, "duration": 1} | {field: value}
    book = openpyxl.Workbook()
    book.active.append([*cells])
    book.active.append([*cells.values()])
    book.active.cell(2, [*cells].index(field) + 1).number_format = number_format
    book.save(tmp_path / "jobs.xlsx")
    scenario = muster.load_scenario(yaml.safe_load(VAN) | {"tasks": tmp_path / "jobs.xlsx"})
    assert getattr(scenario.tasks[0], field) == expected


def test_the_missing_values_and_times_of_pandas_and_numpy():
    fields = {"duration": np.timedelta64(45 * 60 * 10**9, "ns"), "release": np.datetime64("2026-03-02T08:15", "ns")}
    row = {"name": "a", "x": 0, "y": 0, "prize": pd.NA, "due": pd.NaT, "note": pd.NA} | fields
    entry = {"name": "a", "position": [0, 0]} | fields
    for tasks in ([row], pd.DataFrame([row]), [entry], [entry | {"prize": pd.NA}]):
        [task] = muster.load_scenario(yaml.safe_load(VAN) | {"tasks": tasks}).tasks
        assert (task.duration, task.release, task.prize, task.due, task.note) == (45, 495, None, None, "")


def test_a_sheet_takes_defaults_and_breaks_from_two_columns(load):
    fleet = (
        "robots:\n  file: fleet.csv\n  defaults: {speed: 2, position: [1, 1], skills: lift|weld}\n"
        "  columns: {breaks: [{from: Lunch from, to: Lunch to}, {name: tea, from: Tea, duration: Tea length}]}\n"
    )
    rows = "name,x,y,speed,Lunch from,Lunch to,Tea,Tea length (h)\na,,,,12:00,12:30,15:00,0.25\nb,5,5,3,,,,\n"
    first, second = load("world: schedule\n" + fleet + job(""), fleet=rows).robots
    assert (first.speed, first.position, first.skills) == (2, (1, 1), {"lift": 1, "weld": 1})
    assert [tuple(dict(pause).values()) for pause in first.breaks] == [("Lunch", 30, 720, 720), ("tea", 15, 900, 900)]
    assert (second.speed, second.position, second.breaks) == (3, (5, 5), ())
    with pytest.raises(muster.InputError, match="line 2: Lunch to: the cell is empty"):
        load("world: schedule\n" + fleet + job(""), fleet=rows.replace("12:30", ""))


def test_a_sheet_may_state_its_encoding(load):
    name = "Жёлудь"
    rows = f"name,x,y,duration\n{name},0,0,1\n".encode("cp1251")
    assert load(VAN + "tasks: {file: tasks.csv, encoding: cp1251}", tasks=rows).tasks[0].name == name
    with pytest.raises(muster.InputError, match="cannot be read in its `encoding`, 'utf-8'"):
        load(VAN + "tasks: {file: tasks.csv, encoding: utf-8}", tasks=rows)
