"""Clock times and quantities, on the way in and on the way out."""

import copy
import csv
import datetime
import re

import pytest
from helpers import ROOT

import muster
from muster.problems.units import Units


def day(van=(), job=(), **top):
    return {
        "world": "schedule",
        "robots": [{"name": "van", "position": [0, 0], "speed": 1, **dict(van)}],
        "tasks": [{"name": "meter", "position": [10, 0], "duration": 30, **dict(job)}],
    } | top


def delivery(van=(), job=(), **top):
    return {
        "world": "delivery",
        "depots": [{"name": "store", "position": [0, 0]}],
        "robots": [{"name": "van", "position": [0, 0], "speed": 1, "capacity": 5, **dict(van)}],
        "tasks": [{"name": "site", "position": [10, 0], "amount": 5, **dict(job)}],
    } | top


@pytest.mark.parametrize(
    ("written", "minutes"),
    [
        *((text, 495) for text in ("8:15", "08:15:00", "8:15 AM", "8:15a.m.", "495", "8 h 15 min")),
        *((text, 495) for text in ("2026-03-02T08:15", "2026-03-02 08:15:00", "2026-03-02T08:15:00Z")),
        (datetime.time(8, 15), 495),
        (datetime.datetime(2026, 3, 2, 8, 15), 495),
        ("12:05 AM", 5),
        ("12:05 PM", 725),
        ("8 pm", 1200),
        ("08:15:30", 495.5),
        ("25:00", 1500),
        ("01:00 +1d", 1500),
        ("8.15", 8.15),
    ],
)
def test_a_time(written, minutes):
    assert muster.load_scenario(day(job={"release": written})).tasks[0].release == minutes


@pytest.mark.parametrize("written", ["45 min", "45mins", "0:45", "00:45:00", "0.75 h", "0,75 hours", "2700 s", "0h45"])
@pytest.mark.parametrize(("unit", "number"), [(None, 45), ("seconds", 2700), ("h", 0.75), ("15 min", 3)])
def test_a_duration_in_each_time_unit(written, unit, number):
    assert muster.load_scenario(day(job={"duration": written}, time_unit=unit)).tasks[0].duration == number


@pytest.mark.parametrize(
    ("top", "speed", "reach"),
    [
        ({"coordinates": "latlon"}, 1000, 40_000),
        ({"distance_unit": "km"}, 1, 40),
        ({"distance_unit": "km", "time_unit": "hours"}, 60, 40),
    ],
)
@pytest.mark.parametrize("range_", ["40 km", "40000 m", "40 min"])
def test_speeds_and_ranges(top, speed, reach, range_):
    [van] = muster.load_scenario(day(van={"range": range_, "speed": "60 km/h"}, **top)).robots
    assert (van.speed, van.range) == pytest.approx((speed, reach))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("12:00-12:30", [("break", 30, 720, 720)]),
        ("lunch 11:30 to 13:30 duration=0:20", [("lunch", 20, 690, 790)]),
        (["9:00 AM \N{EN DASH} 9:10 AM", "12:00-12:30"], [("break", 10, 540, 540), ("break 2", 30, 720, 720)]),
        ("tea 2 2026-03-02 15:00-2026-03-02 15:05", [("tea 2", 5, 900, 900)]),
    ],
)
def test_a_break_as_a_span(written, expected):
    [van] = muster.load_scenario(day(van={"breaks": written})).robots
    assert [tuple(dict(pause).values()) for pause in van.breaks] == expected


def test_dates_count_from_the_first_midnight_and_zones_agree():
    given = day(van={"available_from": "2026-03-02T22:00+01:00"}, job={"release": "2026-03-03T05:00Z"})
    untouched, scenario = copy.deepcopy(given), muster.load_scenario(given)
    assert (scenario.robots[0].available_from, scenario.tasks[0].release) == (22 * 60, 30 * 60)
    assert given == untouched
    assert muster.load_scenario(scenario.model_dump(mode="json")) == scenario


def test_a_delivery_counts_in_whole_steps_and_its_limit_follows_the_clock():
    given = delivery(van={"outages": "9:00-10:30|11:40-11:50"}, job={"release": "14:00"})
    scenario = muster.load_scenario(given)
    assert (scenario.robots[0].outages, scenario.limit) == (((540, 630), (700, 710)), 840 + 750)
    assert muster.plan(scenario, "dispatch").makespan == 840 + 10 + 5


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (day(job={"release": "03/02/2026 08:15"}), r"tasks\[meter\].release: the date .* is ambiguous"),
        (day(job={"release": "8:75"}), "expected a clock time"),
        (day(job={"release": "13:00 PM"}), "expected a clock time"),
        (day(job={"release": "2026-02-30 08:00"}), "expected a date and time"),
        (day(job={"deadline": "2026-03-02"}), "the start of that day, or its end"),
        (day(job={"duration": "45 m"}), "duration: '45 m' is ambiguous"),
        (day(job={"duration": "45:00"}), "'45:00' is ambiguous"),
        (day(job={"duration": "1,250 s"}), "'1,250' is ambiguous"),
        (day(job={"duration": "40 km"}), "or a duration"),
        (day(job={"duration": "8:15 AM"}), "or a duration"),
        (day(van={"speed": "60 km/h"}), r"robots\[van\].speed: .*distance_unit"),
        (day(van={"speed": "60 km"}), "or a speed"),
        (day(van={"breaks": "1:00-1:30 PM"}), "give both ends their AM or PM"),
        (day(van={"breaks": "12:30-1:00"}), "ends before it starts"),
        (day(van={"available_from": "22:00", "available_until": "6:00"}), r"found 06:00, .* at 22:00.*\+1d"),
        (day(job={"release": "2026-03-02 08:00Z", "due": "2026-03-02 09:00"}), "only one has a time zone"),
        (day(job={"release": "2026-03-02 08:00", "due": "2026-03-03 09:00"}, limit="17:00"), "'17:00' is ambiguous"),
        (day(job={"release": "2026-03-02 08:00"}, date="2026-03-03"), "before the scenario's `date`"),
        (day(coordinates="latlon", distance_unit="km"), "are in metres"),
        (day(time_unit="fortnights"), "time_unit: found 'fortnights'"),
        (delivery(job={"release": "08:15:30"}), "not on a whole step"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_wrong_is_refused_by_name(given, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        muster.load_scenario(given)


def test_times_and_lengths_as_people_read_them():
    undated, dated = Units("minutes", "m", True), Units("minutes", "mi", True, datetime.datetime(2026, 3, 2))
    assert [undated.at(time) for time in (786.016, 1439.9, 1500)] == ["13:06", "00:00 +1d", "01:00 +1d"]
    assert (dated.at(1500), dated.exactly_at(600.25)) == ("2026-03-03 01:00", "10:00:15")
    assert [undated.lasting(time) for time in (0.5, 45.2, 119.9)] == ["30 s", "45 min", "2 h 00 min"]
    assert (undated.length(950), undated.length(1_234_567), dated.length(3)) == ("950 m", "1,234.6 km", "3.0 mi")
    assert (Units().at(786.0161792680098), Units().at(1000)) == ("786", "1000")


def test_a_scenario_with_clock_times_gets_them_back(cli, tmp_path):
    scenario, plan = ROOT / "tests" / "cases" / "sheets" / "clock.yaml", tmp_path / "plan.csv"
    assert muster.plan(scenario, "dispatch").makespan == 490
    assert re.search("Finish: +08:10", cli("plan", scenario, "--iterations", 10, "--output", plan)[1])
    assert [row["finish"] for row in csv.DictReader(plan.read_text().splitlines())] == ["08:00"]
    assert "08:10" in cli("check", scenario, plan)[1]
    rushed = day(van={"available_from": "8:00"}, job={"latest_start": "8:05", "prize": 99})
    assert "be there by 08:05" in muster.plan(rushed, iterations=10).unassigned["meter"]
    assert "starts at 08:10, after its `latest_start` of 08:05" in muster.check(rushed, plan).problems[0]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_rounding_to_the_clock_costs_a_replan_nothing(suffix, tmp_path):
    """The paint has to start the very moment that the primer has dried."""
    given = day(van={"speed": 0.7, "available_from": "8:00"})
    lag = {"task": "meter", "min": "1 h", "max": "1 h"}
    given["tasks"].append({"name": "paint", "position": [10, 0], "duration": 1, "after": [lag]})
    old = muster.plan(given, iterations=10, output=tmp_path / f"old{suffix}")
    new = muster.plan(given, start=tmp_path / f"old{suffix}", now="9:00", iterations=10)
    assert new.now == 540
    assert [visit.start for visit in new.routes["van"]] == pytest.approx([visit.start for visit in old.routes["van"]])


def test_an_edited_clock_time_counts_as_it_is_written(tmp_path):
    given, path = day(job={"release": "8:00"}), tmp_path / "plan.csv"
    muster.plan(given, iterations=10, output=path)
    assert not muster.check(given, path).warnings
    path.write_text(path.read_text().replace("08:00", "08:20"))
    assert muster.check(given, path).metrics["makespan"] == 8 * 60 + 20 + 30 + 10
    path.write_text(path.read_text().replace("08:20", "07:40"))
    assert "start 'meter' at 07:40; it is 08:00" in muster.check(given, path).warnings[0]


def test_a_plan_is_refused_once_the_first_day_has_moved():
    old = muster.plan(day(job={"release": "2026-03-02 08:00"}), iterations=10)
    with pytest.raises(muster.InputError, match="state `date: 2026-03-02`"):
        muster.plan(day(job={"release": "2026-03-03 08:00"}), start=old)
