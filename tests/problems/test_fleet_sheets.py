"""The rules of real fleets, as they are written in sheets."""

import pytest
import yaml

import muster

SHEETS = {
    "robots": """Name,X,Y,Speed,Kind,Capacity,Battery,Shifts,Max duty
cart,0,0,60,cart,totes=3|boxes=1,100 charge=80 reserve=10 per_distance=0.02,06:00-14:00 days=2,7 h
drone,0,0,60,drone,,45 min,08:00-12:00|13:00-17:00,
""",
    "tasks": """\
Name,X,Y,Duration,Pickup:totes,Delivery,Delivers,Uses,Windows,Durations,Allowed,Barred,Same team as,Weight
get,40,10,2,1,,,,,,cart,,,
put,90,60,2,,,get,dock,09:00-10:00|11:00-11:30,,,,,2
fill,20,70,3,,boxes=1,,dock=2,,cart=5 min,,drone,get,
""",
    "chargers": "Name,X,Y,Rate,Duration,Plugs,Allowed\nbay,0,0,2,,1,cart\npad,0,0,,3 min,,drone\n",
    "depots": "Name,X,Y,Duration\nstore,0,5,4\n",
}
TYPED = """
robots:
  - name: cart
    kind: cart
    position: [0, 0]
    speed: 60
    capacity: {totes: 3, boxes: 1}
    battery: {capacity: 100, charge: 80, reserve: 10, per_distance: 0.02}
    shifts: [{available_from: 360, available_until: 840}, {available_from: 1800, available_until: 2280}]
    max_duty: 420
  - name: drone
    kind: drone
    position: [0, 0]
    speed: 60
    battery: 45
    shifts: [{available_from: 480, available_until: 720}, {available_from: 780, available_until: 1020}]
tasks:
  - {name: get, position: [40, 10], duration: 2, pickup: {totes: 1}, allowed: [cart]}
  - {name: put, position: [90, 60], duration: 2, delivers: get, uses: {dock: 1}, windows: [[540, 600], [660, 690]],
     weight: 2}
  - {name: fill, position: [20, 70], duration: 3, delivery: {boxes: 1}, uses: {dock: 2}, durations: {cart: 5},
     barred: [drone], same_team_as: get}
chargers:
  - {name: bay, position: [0, 0], rate: 2, plugs: 1, allowed: [cart]}
  - {name: pad, position: [0, 0], duration: 3, allowed: [drone]}
depots: [{name: store, position: [0, 5], duration: 4}]
"""
COMMON = {"world": "schedule", "name": "plant", "time_unit": "min", "resources": {"dock": 2}}


def from_sheets(folder, **edits):
    for table, text in SHEETS.items():
        (folder / f"{table}.csv").write_text(text.replace(*edits.get(table, ("", ""))))
    return muster.load_scenario(COMMON | {table: {"file": folder / f"{table}.csv"} for table in SHEETS})


def test_every_field_has_a_form_in_a_sheet(tmp_path):
    read, typed = from_sheets(tmp_path), muster.load_scenario(COMMON | yaml.safe_load(TYPED))
    for table in SHEETS:
        assert getattr(read, table) == getattr(typed, table)
    assert not muster.plan(read, iterations=100).unassigned


@pytest.mark.parametrize(
    ("table", "old", "new", "words"),
    [
        ("robots", "reserve=10", "reserv=10", "robots.csv.*reserv"),
        ("robots", "13:00-17:00", "11:00-17:00", "robots.csv.*overlap"),
        ("robots", "totes=3|boxes=1", "totes=3|totes=1", "robots.csv.*each name once"),
        ("tasks", ",get,dock,", ",got,dock,", "tasks.csv.*'got'"),
        ("tasks", "dock=2", "dock=3", "tasks.csv.*dock"),
        ("chargers", "1,cart", "1,kart", "chargers.csv.*'kart'"),
    ],
)
def test_a_slip_is_refused_with_its_place(table, old, new, words, tmp_path):
    with pytest.raises(muster.InputError, match=words):
        from_sheets(tmp_path, **{table: (old, new)})
