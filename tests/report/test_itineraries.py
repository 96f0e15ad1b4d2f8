"""The summary, and the itineraries as CSV, as a workbook and as GeoJSON."""

import csv
import datetime
import json
import re

import openpyxl
import pytest
from helpers import ROOT, random_day

import muster
from muster.problems.delivery.plane import on_globe, on_plane
from muster.problems.kinds import KINDS
from muster.report.labels import shortened

DAY = {
    "world": "schedule",
    "distance_unit": "km",
    "robots": [
        {"name": "Müller", "position": [0, 0], "speed": "60 km/h", "available_from": "8:00", "breaks": "9:05-9:20"},
        {"name": "crane", "position": [0, 0], "speed": "30 km/h", "available_from": "8:00"},
    ],
    "tasks": [
        {"name": "pole", "position": [10, 0], "duration": 40, "team_size": 2, "due": "8:05", "note": "dog"},
        {"name": "meter", "position": [20, 0], "duration": 10},
        {"name": "far", "position": [900, 0], "duration": 1, "prize": 1},
    ],
}
PLAN = muster.SchedulePlan(routes={"Müller": ["pole", {"break": "break"}, "meter"], "crane": ["pole"]})
AWKWARD = ["=1+1", "@x", "-2", "007", "#N/A", "Plan", "plan", "a/b:c", "x" * 40 + "1", "x" * 40 + "2", "'q'"]


def lines(scenario, plan, folder, *columns):
    text = muster.show(scenario, plan, output=folder / "crews.csv").read_text(encoding="utf-8-sig")
    return [" ".join(row[column] or "-" for column in columns) for row in csv.DictReader(text.splitlines())]


def test_a_days_itineraries(tmp_path):
    columns = "robot", "activity", "name", "leave", "arrive", "start", "finish", "leave by", "teammates", "place"
    assert lines(DAY, PLAN, tmp_path, *columns) == [
        "Müller job pole 08:00 08:10 08:20 09:00 08:10 crane 10, 0",
        "Müller travel meter 09:00 - - 09:05 - - -",
        "Müller break break - - 09:05 09:20 - - on the way to meter",
        "Müller job meter 09:20 09:25 09:25 09:35 - - 20, 0",
        "Müller home - 09:35 09:55 - - - - 0, 0",
        "crane job pole 08:00 08:20 08:20 09:00 - Müller 10, 0",
        "crane home - 09:00 09:20 - - - - 0, 0",
    ]
    assert (tmp_path / "crews.csv").read_bytes().startswith(b"\xef\xbb\xbf")  # for Excel


def test_a_deliverys_itineraries(tmp_path):
    scenario = {
        "world": "delivery",
        "depots": [{"name": "store", "position": [0, 0]}],
        "robots": [{"name": "van", "position": [0, 0], "speed": 2, "capacity": 4, "rate": 2, "outages": [[9, 12]]}],
        "tasks": [{"name": "site", "position": [10, 0], "amount": 7}],
    }
    plan = muster.DeliveryPlan(
        decisions=[(0, "van", "site"), (7, "van", "store"), (12, "van", "store"), (17, "van", "site")]
    )
    columns = "activity", "name", "leave", "arrive", "start", "finish", "distance", "loaded", "unloaded", "on board"
    assert lines(scenario, plan, tmp_path, *columns) == [
        "job site 0 5 5 7 10 - 4 0",
        "turn store 7 - - 9 4 - - 0",
        "out - - - 9 12 - - - -",
        "load store 12 15 15 17 6 4 - 4",
        "job site 17 22 22 24 10 - 3 1",
    ]


@pytest.mark.parametrize("method", ["random", "dispatch"])
@pytest.mark.parametrize(("world", "family"), [("delivery", None), ("delivery", "contested"), ("schedule", "mixed")])
def test_itineraries_add_up_to_the_metrics(world, family, method):
    for scenario in muster.generate(world=world, family=family, count=3):
        plan = muster.plan(scenario, method)
        programme = KINDS[world].programme(scenario, plan)
        items = [item for each in programme.itineraries for item in each.items]
        assert sum(item.distance or 0 for item in items) == pytest.approx(plan.travel_dist)
        if world == "delivery":
            share = sum(item.unloaded or 0 for item in items) / sum(task.amount for task in scenario.tasks)
            assert 100 * share == pytest.approx(plan.sent_percentage)
        if plan.success:
            assert max(each.ends or 0 for each in programme.itineraries) == pytest.approx(plan.makespan)


def assert_adds_up_in_order(scenario, plan):
    itineraries = KINDS["schedule"].programme(scenario, plan).itineraries
    assert sum(item.distance or 0 for each in itineraries for item in each.items) == pytest.approx(plan.travel_dist)
    for each in itineraries:
        times = [time for item in each.items for time in (item.leave, item.arrive, item.start, item.finish) if time]
        assert times == pytest.approx(sorted(times)), each


def test_itineraries_add_up_and_are_in_order_with_carries_breaks_and_replans():
    hospital = muster.load_scenario(ROOT / "examples" / "hospital" / "scenario.yaml")
    assert_adds_up_in_order(hospital, muster.plan(hospital, iterations=100))
    for seed in range(40):
        scenario = muster.load_scenario(random_day(seed, share=0.5))
        plan = muster.plan(scenario, iterations=30, chains=1)
        for now in (None, 3.5, 9):
            plan = muster.plan(scenario, start=plan, now=now, iterations=30, chains=1)
            assert_adds_up_in_order(scenario, plan)


def test_leave_by_is_never_too_late(tmp_path):
    van = {"name": "van", "position": [0, 0], "speed": 1, "available_from": "8:00"}
    day = {
        "world": "schedule",
        "robots": [van],
        "tasks": [{"name": "a", "position": [10.4, 0], "duration": 1, "release": "10:00"}],
    }
    assert lines(day, muster.SchedulePlan(routes={"van": ["a"]}), tmp_path, "leave by")[0] == "09:49"


def test_a_route_is_cut_at_the_antimeridian(tmp_path):
    boat = {"name": "boat", "position": [-17, 179], "speed": 1, "returns": False}
    day = {
        "world": "schedule",
        "coordinates": "latlon",
        "robots": [boat],
        "tasks": [{"name": "a", "position": [-18, -179], "duration": 1}],
    }
    path = muster.show(day, muster.SchedulePlan(routes={"boat": ["a"]}), output=tmp_path / "day.geojson")
    lines = [[[179, -17], [180, -17.5]], [[-180, -17.5], [-179, -18]]]
    assert json.loads(path.read_text())["features"][0]["geometry"] == {"type": "MultiLineString", "coordinates": lines}


def test_the_summary_is_rounded_and_has_units(cli, tmp_path):
    (tmp_path / "day.json").write_text(json.dumps(DAY))
    said = re.sub(" +", " ", cli("plan", tmp_path / "day.json", "--iterations", 200)[1])
    assert (
        "Tasks: 3 in all: 2 planned, 1 left out\nLate: 1 task, by 15 min\nTravel: 60.0 km, by 2 of 2 robots\n" in said
    )
    assert "Finish: 09:55 (last: Müller)" in said
    bare = cli("plan", ROOT / "tests" / "cases" / "wrong" / "needless-travel.json", "--iterations", 200)[1]
    assert ("Makespan:  857.2" in bare, re.findall(r"\.\d{4}", bare)) == (True, [])


def test_the_workbook_has_times_and_the_jobs_left_out(tmp_path):
    book = openpyxl.load_workbook(muster.show(DAY, PLAN, output=tmp_path / "day.xlsx"))
    assert book.sheetnames == ["Summary", "Itineraries", "Unassigned", "Müller", "crane", "Plan"]
    first = dict(zip(*book["crane"].iter_rows(max_row=2, values_only=True)))
    assert (first["start"], first["late"], first["note"]) == (datetime.time(8, 20), "15 min", "dog")
    assert [row[:2] for row in book["Unassigned"].values] == [("task", "reason"), ("far", "it is in no route")]
    assert muster.check(DAY, tmp_path / "day.xlsx").metrics == muster.check(DAY, PLAN).metrics


def test_text_stays_text_in_a_workbook_and_in_geojson(tmp_path):
    robots = [{"name": name, "position": [53, 8], "speed": 1} for name in AWKWARD]
    tasks = [{"name": name, "position": [54, 9], "duration": 1, "note": "=\x07"} for name in AWKWARD]
    scenario = {"world": "schedule", "name": "=2", "coordinates": "latlon", "robots": robots, "tasks": tasks}
    plan = muster.SchedulePlan(routes={name: [name] for name in AWKWARD})
    book = openpyxl.load_workbook(muster.show(scenario, plan, output=tmp_path / "day.xlsx"))
    assert len({name.casefold() for name in book.sheetnames}) == 4 + len(AWKWARD)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert [row[2] for row in book["Itineraries"].values if row[1] == "job"] == AWKWARD
    assert muster.check(scenario, tmp_path / "day.xlsx").valid

    features = json.loads(muster.show(scenario, plan, output=tmp_path / "day.geojson").read_text())["features"]
    routes = [each for each in features if each["properties"]["feature"] == "route"]
    assert [each["properties"]["robot"] for each in routes] == AWKWARD
    assert routes[0]["geometry"] == {"type": "LineString", "coordinates": [[8, 53], [9, 54], [8, 53]]}


def test_geojson_is_refused_before_planning_unless_places_are_on_earth(tmp_path):
    with pytest.raises(muster.InputError, match="latlon"):
        muster.plan(DAY, output=tmp_path / "day.geojson", stop=pytest.fail)


def test_a_point_of_the_plane_goes_back_to_its_degrees():
    assert on_globe(on_plane((54.2, -179.5), (53, 179)), (53, 179)) == pytest.approx((54.2, -179.5))


def test_short_labels_stay_distinct():
    names = [f"Northern region {part} maintenance crew vehicle" for part in ("east 1", "east 2", "west 1")]
    labels = shortened([*names, "van"], 20).values()
    assert (len(set(labels)), max(map(len, labels)) <= 21) == (4, True)
