"""Layouts as files, and those that are wrong."""

import json
import re

import pytest
import yaml

import muster

LAYOUT = {"nodes": {"a": [0, 0], "b": [4, 0], "c": [8, 0]}, "lanes": [["a", "b"], ["b", "c"]]}
ROBOT, TASK = {"name": "one", "position": "a", "speed": 1}, {"name": "job", "position": "c", "duration": 1}
DAY = {"world": "schedule", "layout": LAYOUT, "robots": [ROBOT], "tasks": [TASK]}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"layout": LAYOUT | {"lanes": [["a", "d"]]}}, r"layout.lanes\[0\]: unknown node 'd'"),
        ({"layout": LAYOUT | {"lanes": [["a", "b", "c"]]}}, "found 3 nodes"),
        ({"layout": LAYOUT | {"lanes": [["a", "b"]]}}, "task 'job' is at 'c', to which no lanes lead"),
        (
            {"layout": LAYOUT | {"lanes": [["a", "b"], {"from": "b", "to": "c", "allowed": "tug"}]}},
            "unknown robot or kind 'tug'",
        ),
        ({"layout": LAYOUT | {"stations": {"a": ["b", "c"]}}}, "'a' is also the name of a node"),
        ({"layout": LAYOUT | {"parking": ["z"]}}, "parking: unknown node 'z'"),
        ({"layout": LAYOUT | {"nodes": dict.fromkeys(map(str, range(20_001)), (0, 0))}}, "the limit is 20,000"),
        ({"robots": [ROBOT | {"count": 2}]}, "'one-1' and 'one-2' both hold 'a'"),
        ({"robots": [ROBOT | {"radius": 3}, ROBOT | {"name": "two", "position": "b", "radius": 2}]}, "4 apart"),
        ({"robots": [ROBOT | {"position": [0, 0]}]}, "robot 'one' needs a node or a station"),
        ({"tasks": [TASK | {"position": "C"}]}, "task 'job' is at an unknown node or station 'C'"),
        (
            {"robots": [ROBOT, ROBOT | {"name": "two", "position": "b"}], "tasks": [TASK | {"team_size": 2}]},
            "only 1 can stand at 'c'",
        ),
        ({"chargers": [{"name": "bay", "position": "b", "plugs": 2}]}, "only 1 can stand at 'b'"),
        ({"layout": None, "following": True}, "following: this is a rule for robots on a `layout`"),
    ],
)
def test_a_fault_names_its_place(changes, words):
    with pytest.raises(muster.InputError, match=words):
        muster.load_scenario(DAY | changes)


@pytest.mark.parametrize("method", ["auction", "exact", "pretrained"])
def test_a_method_without_traffic_refuses_a_layout(method):
    with pytest.raises(muster.InputError, match="cannot honour `layout`"):
        muster.plan(DAY, method)


def test_a_file_of_its_own_with_units_and_a_saved_copy(tmp_path):
    lanes = [["a", "b"], {"from": "b", "to": "c", "speed_limit": "0.5 m/s", "length": "0.01 km"}]
    (tmp_path / "hall.yaml").write_text(yaml.safe_dump(LAYOUT | {"lanes": lanes}))
    day = muster.load_scenario(DAY | {"layout": tmp_path / "hall.yaml", "distance_unit": "m", "time_unit": "minutes"})
    assert (day.layout.lanes[1].speed_limit, day.layout.lanes[1].length) == (30, 10)
    assert muster.load_scenario(json.loads(day.model_dump_json())).layout == day.layout


def examples_of_lif(published):
    sections = (published / "layouts" / "LIF.md").read_text().split("\n## 10.")[1:]
    return [
        json.JSONDecoder().raw_decode(text, re.search(r'\{\s*"metaInformation', text).start())[0] for text in sections
    ]


def test_all_examples_of_the_lif_standard_are_read_and_driven(published, tmp_path, capsys):
    examples = examples_of_lif(published)
    for example in examples:
        (tmp_path / "plant.lif").write_text(json.dumps(example))
        edge = example["layouts"][0]["edges"][0]
        robot, task = (
            ROBOT | {"position": edge["startNodeId"], "returns": False},
            TASK | {"position": edge["endNodeId"]},
        )
        day = muster.load_scenario(DAY | {"layout": tmp_path / "plant.lif", "robots": [robot], "tasks": [task]})
        assert len(day.layout.nodes) == sum(len(each["nodes"]) for each in example["layouts"])
        assert muster.plan(day, iterations=1).unassigned == {}
    assert len(examples) == 19 and "does not model its actions, orientations" in capsys.readouterr().err


def test_a_vehicle_type_keeps_to_its_own_edges(published, tmp_path):
    (tmp_path / "plant.json").write_text(json.dumps(examples_of_lif(published)[7]))
    robots = [
        ROBOT | {"position": "N1", "kind": "vehicle_type_1"},
        ROBOT | {"name": "two", "position": "N4", "kind": "Vehicle_Type_2"},
    ]
    day = DAY | {
        "layout": tmp_path / "plant.json",
        "robots": robots,
        "tasks": [TASK | {"position": "S01", "team_size": 2}],
    }
    plan = muster.plan(day, iterations=1)
    assert {name: path[1].node for name, path in plan.paths.items()} == {"one": "N2", "two": "N3"}


def test_a_building_is_scaled_by_its_measurements(published, capsys):
    robot, task = ROBOT | {"position": "tinyRobot1_charger"}, TASK | {"position": "pantry"}
    day = muster.load_scenario(
        DAY | {"layout": published / "layouts" / "office.building.yaml", "robots": [robot], "tasks": [task]}
    )
    assert day.layout.nodes["pantry"] == pytest.approx((16.85, -5.40), abs=0.01)  # as Open-RMF's own graph has it
    assert "does not model its doors" in capsys.readouterr().err and muster.plan(day, iterations=1).unassigned == {}


def test_each_graph_of_a_building_is_one_fleets(published):
    file = published / "layouts" / "airport_terminal.building.yaml"
    day = DAY | {"robots": [ROBOT | {"position": "charger_tinyRobot_0", "kind": "tiny"}], "tasks": []}
    for how in ({"graph": 2}, {"fleets": {"tiny": 2}}):
        assert len(muster.load_scenario(day | {"layout": {"file": file} | how}).layout.lanes) == 139
    with pytest.raises(muster.InputError, match="unknown graph '3'"):
        muster.load_scenario(day | {"layout": {"file": file, "graph": 3}})
