"""Sheets with people's own headers, as CSV, workbooks, DataFrames and records."""

import csv
import datetime
import shutil
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pytest
import yaml
from helpers import ROOT

import muster

UTILITY = ROOT / "examples" / "utility"
VAN = "world: schedule\nrobots: [{name: van, count: 1, position: [0, 0], speed: 1, skills: {lift: 2, weld: 1}}]\n"
PLAIN = VAN + "tasks: tasks.csv\n"


def mapped(columns):
    return VAN + f"tasks: {{file: tasks.csv, columns: {columns}}}\n"


@pytest.fixture(scope="module")
def utility():
    return muster.load_scenario(UTILITY / "scenario.yaml")


def utility_with(fleet, jobs):
    data = yaml.safe_load((UTILITY / "scenario.yaml").read_text())
    for table, source in (("robots", fleet), ("tasks", jobs)):
        data[table] = {"columns": data[table]["columns"]} | source
    return muster.load_scenario(data)


def test_a_utilitys_own_sheets_are_read_unedited(utility):
    crew, drone, job = utility.robots[0], utility.robots[11], utility.tasks[0]
    assert (len(utility.robots), len(utility.tasks), utility.coordinates) == (14, 80, "latlon")
    assert (crew.kind, crew.position, crew.skills) == ("truck", (53.548, 8.58), {"climb": 1, "electrical": 1})
    assert (crew.speed, crew.available_from, crew.available_until) == pytest.approx((55_000 / 60, 420, 960))
    assert crew.breaks == (muster.Break(name="Lunch", duration=30, release=720, latest_start=720),)
    assert (drone.battery.capacity, drone.range, drone.breaks) == (45, None, ())
    assert (job.duration, job.release, job.latest_start, job.prize, job.note) == (45, 510, 630, 300, "Meter swap")


def typed(text):
    """As Excel takes what is typed."""
    for convert in (int, float, lambda text: datetime.datetime.strptime(text, "%H:%M").time()):
        try:
            return convert(text)
        except ValueError:
            continue
    return text or None


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_reads_like_the_csv(utility, tmp_path):
    tables = {name: csv.reader((UTILITY / f"{name}.csv").read_text().splitlines()) for name in ("Fleet", "Jobs")}
    sheets = {name: [["Week 10"], [], *([*map(typed, row)] for row in rows)] for name, rows in tables.items()}
    save_book(path := tmp_path / "day.xlsx", **sheets)
    assert utility_with({"file": path}, {"file": path, "sheet": "jobs"}) == utility


def test_frames_and_records_read_like_the_csv(utility):
    fleet, jobs = (pd.read_csv(UTILITY / f"{name}.csv") for name in ("Fleet", "Jobs"))
    assert utility_with({"rows": fleet.set_index("Unit")}, {"rows": jobs.convert_dtypes()}) == utility
    assert utility_with({"rows": fleet.to_dict("records")}, {"rows": jobs.to_dict("records")}) == utility


def test_frames_and_records_need_no_mapping_for_the_csvs_own_columns(load):
    rows = [
        {"name": 1, "x": 1.125, "y": 0, "duration": datetime.timedelta(minutes=3), "need:lift": 2},
        {"name": 2, "x": 5, "y": 0, "duration": 2, "after": 1},
    ]
    text = "name,x,y,duration,need:lift,after\n1,1.125,0,3,2,\n2,5,0,2,,1\n"
    for tasks in (rows, pd.DataFrame(rows)):
        assert muster.load_scenario(yaml.safe_load(VAN) | {"tasks": tasks}).tasks == load(PLAIN, tasks=text).tasks
    with pytest.raises(muster.InputError, match="unknown key 'colour'"):
        muster.load_scenario(yaml.safe_load(VAN) | {"tasks": [{"name": "a", "position": [0, 0], "colour": "red"}]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Müller", "É", "Straße 5 \N{EN DASH} café €"])
def test_excels_encodings(load, encoding, name):
    assert load(PLAIN, tasks=f"name\tx\ty\tduration\r\n{name}\t1\t1\t1\r\n".encode(encoding)).tasks[0].name == name


def test_decomposed_accents_name_the_same_thing(load):
    apart = unicodedata.normalize("NFD", "Café")
    scenario = load(mapped("{name: Café}"), tasks=f"{apart},x,y,duration,after\n{apart},0,0,1,\nb,0,0,1,Café\n")
    assert muster.check(scenario, muster.SchedulePlan(routes={"van-1": [apart, "b"]})).valid


@pytest.mark.parametrize(
    ("separator", "x", "duration", "value"),
    [
        (",", "0.5", '"1,250"', 1250),
        (",", "0.5", "1.250", 1.25),
        (";", "0,5", "1,250", 1.25),
        (";", "0,5", "1.250", 1250),
        (";", "1", "1.250,5", 1250.5),
        (",", '"1,000,000"', '"1,250"', 1250),
        (";", "0,5", "1,250 h", 75),
        (";", "1", "1\N{NO-BREAK SPACE}250", 1250),
    ],
)
def test_the_rest_of_the_file_shows_what_a_mark_means(load, separator, x, duration, value):
    rows = "".join(separator.join(row) + "\n" for row in (["name", "x", "y", "duration"], ["a", x, "0", duration]))
    assert load(PLAIN, tasks=rows).tasks[0].duration == value


def test_extra_columns_are_notes_and_an_index_is_left_out(load, capsys):
    scenario = load(PLAIN, tasks=',name,x,y,duration,Notes,County,Phone\n0,a,0,0,1,"dog, 1,250 kg",Kent,007\n')
    assert scenario.tasks[0].note == "dog, 1,250 kg; County: Kent; Phone: 007"
    said = capsys.readouterr().err
    assert all(words in said for words in ("numbers the rows", "kept as notes", "'Notes', 'County', 'Phone'"))
    assert muster.plan(scenario, "dispatch").success  # a note is nothing that a method has to honour


@pytest.mark.parametrize("title", ["duration (h)", "Duration[h]", "duration \uff08h\uff09"])
def test_a_unit_in_any_brackets(load, title):
    assert load(PLAIN, tasks=f"name,x,y,{title}\na,0,0,1.5\n").tasks[0].duration == 90


def test_a_name_with_a_line_break_does_not_break_its_message(load):
    with pytest.raises(muster.InputError, match=r"tasks\[0\].name: found 'a\\nb'; a name cannot hold line breaks"):
        load(PLAIN, tasks='name,x,y,duration\n"a\nb",0,0,1\n')


def test_units_lists_and_values_of_columns(load):
    columns = (
        "{name: Job, duration: {column: Time, unit: h}, needs: Kit, prize: {column: P, values: {high: ~, low: 5}}}"
    )
    tasks = 'Job,Name,x,y,Time,Kit,P\na,Smith,0,0,1.5,"Lift=2, weld",HIGH\nb,,0,0,10 min,weld,low\n'
    found = [(task.duration, task.needs, task.prize, task.note) for task in load(mapped(columns), tasks=tasks).tasks]
    assert found == [(90, {"lift": 2, "weld": 1}, None, "Name: Smith"), (10, {"weld": 1}, 5, "")]


@pytest.mark.parametrize(
    ("scenario", "header", "cells", "complaint"),
    [
        (PLAIN, "relase", "5", "unknown column 'relase'; did you mean 'release'"),
        (PLAIN, "deu", "5", "did you mean 'due'"),
        (PLAIN, "nead:lift", "1", "did you mean 'need:'"),
        (PLAIN, "Duration (min)", "1", "both give `duration`"),
        (PLAIN, "release (weeks)", "1", r"line 2: release \(weeks\): the unit 'weeks' is not understood"),
        (PLAIN, "needs", "lift|lift", "'lift' is given twice"),
        (mapped("{due: Dew date}"), "Due date", "1", "unknown column 'Dew date'; did you mean 'Due date'"),
        (mapped("{Due date: due}"), "Due date", "1", "unknown field 'Due date'"),
        (mapped("{prize: {column: P, values: {P1: 9}}}"), "P", "P4", "line 2: P: unknown value 'P4'"),
        (mapped("{name: Job}"), "note", "", "no header with a 'Job' column"),
        (mapped("{}").replace("columns", "colums"), "note", "", "did you mean 'columns'"),
    ],
)
def test_a_doubtful_column_is_refused(load, scenario, header, cells, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        load(scenario, tasks=f"name,x,y,duration,{header}\na,0,0,1,{cells}\n")


def test_a_workbook_is_read_as_it_looks_or_else_refused(load, tmp_path):
    path, scenario = tmp_path / "tasks.xlsx", PLAIN.replace(".csv", ".xlsx")
    rows = [["name", "x", "y", "duration", "release"], ["a", 1.125, 0, 1, datetime.timedelta(hours=25)], ["b", 0, 0, 1]]
    book = save_book(path, Monday=rows)
    book["Monday"].merge_cells("E2:E3")
    book.save(path)
    assert [(task.position[0], task.release) for task in load(scenario).tasks] == [(1.125, 1500), (0, 1500)]

    def unpacks_too_large():
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("padding", bytes(65 * 2**20))

    for spoil, complaint in [
        (unpacks_too_large, "limit of 64 MB"),
        (lambda: save_book(path, Monday=rows, Tuesday=rows), "'Monday', 'Tuesday' all fit"),
        (lambda: save_book(path, Monday=[*rows, ["c", 0, 0, 1, "=E2"]]), "row 4: the formula in E4 has no result"),
        (lambda: shutil.copy(UTILITY / "Jobs.csv", path), "not a valid .xlsx workbook"),
    ]:
        spoil()
        with pytest.raises(muster.InputError, match=complaint):
            load(scenario)
