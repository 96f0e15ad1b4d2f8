import csv
import json

import pytest
from helpers import ROOT

import muster
from muster.files.writing import file_name

DELIVERY = """\
world: delivery
depots: [{name: north, position: [20, 80]}]
robots:
  - {name: van, count: 2, position: [20, 80], speed: 1.5, capacity: 12, skills: {lift: 1}}
  - {name: crane, position: [20, 80], speed: 0.7, capacity: 4, skills: {lift: 2}, outages: [[120, 200]]}
tasks:
  - {name: bridge, position: [60, 35], needs: {lift: 3}, amount: 18}
"""
SCHEDULE = """\
world: schedule
robots: [{name: lifter, count: 2, position: [0, 0], speed: 0.2, skills: {lift: 1, weld: 1}}]
tasks:
  - {name: beam, position: [0.4, 0.7], needs: {lift: 2}, duration: 3}
  - {name: joint, position: [0.4, 0.8], needs: {weld: 1}, duration: 2, after: [beam]}
"""
TASKS = "name,x,y,duration,after,need:lift,need:weld\nbeam,0.4,0.7,3,,2,\njoint,0.4,0.8,2,beam,,1\n"
BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}x]\n" for n in range(1, 30))


def with_sheet(text=SCHEDULE):
    return text[: text.index("tasks:")] + "tasks: tasks.csv\n"


def test_counts_kinds_and_the_default_name(load):
    scenario = load(DELIVERY, "harbour.yml")
    assert scenario.name == "harbour"
    assert [(robot.name, robot.kind) for robot in scenario.robots] == [
        ("van-1", "van"),
        ("van-2", "van"),
        ("crane", "crane"),
    ]
    assert load(scenario.model_dump_json(), "saved.json") == scenario


def test_anchors_and_merges_work(load):
    merged = DELIVERY.replace("- {name: van,", "- &van {name: van,").replace(
        "name: crane, position: [20, 80],", "<<: *van, name: crane, count: ~,"
    )
    assert load(merged) == load(DELIVERY)


@pytest.mark.parametrize(
    ("text", "complaints"),
    [
        (DELIVERY.replace("speed: 0.7", "sped: 0.7"), ["line 5", "robots[crane]", "did you mean 'speed'"]),
        (DELIVERY.replace("speed: 0.7", "speed: 0"), ["robots[crane].speed", "greater than 0"]),
        (DELIVERY.replace("speed: 0.7", "speed: -1"), ["robots[crane].speed", "-1"]),
        (DELIVERY.replace("[60, 35]", "[nan, 35]"), ["line 7", "tasks[bridge].position", "nan"]),
        (DELIVERY.replace("[60, 35]", "[.nan, 35]"), ["tasks[bridge].position", ".nan"]),
        (DELIVERY.replace("name: crane", "name: van-2"), ["line 5", "duplicate name 'van-2'"]),
        (DELIVERY.replace("name: bridge", "name: north"), ["line 7", "duplicate name 'north'"]),
        (DELIVERY.replace("lift: 3", "lift: 5"), ["'bridge' needs 5 of 'lift'", "has 4"]),
        (DELIVERY.replace("[120, 200]", "[200, 120]"), ["outages", "must end after"]),
        (DELIVERY.replace(", amount: 18", ""), ["tasks[bridge].amount", "required"]),
        (DELIVERY.replace("count: 2", "count: 1000000000"), ["count", "2000"]),
        (DELIVERY.replace("amount: 18", "amount: 18, amount: 2"), ["'amount' appears twice"]),
        (DELIVERY.replace("delivery", "delivry"), ["did you mean 'delivery'"]),
        (DELIVERY.replace("]}]", "]}"), ["line", "not valid YAML"]),
        (SCHEDULE.replace("duration: 3", "duration: 3, after: [joint]"), ["cycle", "beam", "joint"]),
        (SCHEDULE.replace("after: [beam]", "after: [bean]"), ["tasks[joint].after", "did you mean 'beam'"]),
        (SCHEDULE.replace("[0.4, 0.8]", "[91, 0]") + "coordinates: latlon", ["'joint' has latitude 91"]),
        (BOMB, ["limit", "aliases"]),
        ("a: " + "[" * 100_000, ["nest"]),
        ("a: " + "[" * 40 + "]" * 40, ["limit of 32 levels"]),
        ("", ["empty"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_scenarios_are_refused_by_place_and_cause(load, text, complaints):
    with pytest.raises(muster.InputError) as refusal:
        load(text)
    assert all(part in str(refusal.value) for part in ["scenario.yaml", *complaints]), refusal.value


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[" * 100_000, "nested deeper"),
        ('{"a": 1, "a": 2}', "twice"),
        ("{", "line 1"),
        (json.dumps({"world": "schedule", "robots": [{}] * 9999}), "limit is 2,000"),
    ],
    ids=range(4),
)
def test_bad_json_is_refused(load, text, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        load(text, "scenario.json")


@pytest.mark.parametrize(
    "sheet",
    [
        TASKS,
        "\ufeff" + TASKS.replace("\n", "\r\n"),
        TASKS.replace(",", ";").replace(".", ","),
        TASKS.replace(",", "\t"),
        TASKS.replace(",", " , "),
        TASKS.replace("name,x,y,duration,after,need:lift", "Name,X,Y,DURATION,After,Need: Lift"),
        "Jobs, week 3\n\n" + TASKS.replace("\n", ",,\n,,,\n\n"),
    ],
    ids=["clean", "bom", "decimal commas", "tabs", "spaces", "case", "title and blanks"],
)
def test_a_sheet_as_spreadsheets_save_it_reads_like_the_yaml(load, sheet):
    assert load(with_sheet(), tasks=sheet) == load(SCHEDULE)


@pytest.mark.parametrize(
    ("sheet", "complaint"),
    [
        (TASKS.replace("0.", "").replace(",3,", ',"1,250",'), "line 2: duration: '1,250' is ambiguous"),
        (TASKS.replace(",", ";").replace("0.", "").replace(";3;", ";1.250;"), "'1.250' is ambiguous"),
        (TASKS.replace("duration", "duraton"), "tasks.csv, line 1.*did you mean 'duration'"),
        (TASKS.replace("0.8", ""), "line 3: a place needs"),
        (TASKS.replace(",,1", ",,1,7"), "line 3: '7' is in column 8"),
        (TASKS.replace("need:weld", "need:lift"), "appears twice"),
        (TASKS.encode().replace(b"joint", b"j\x81int"), "save the file as UTF-8"),
    ],
    ids=range(7),
)
def test_an_unclear_sheet_is_refused_by_line(load, sheet, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        load(with_sheet(), tasks=sheet)


def test_outages_in_a_sheet(load):
    text = DELIVERY[: DELIVERY.index("robots:")] + "robots: robots.csv\n" + DELIVERY[DELIVERY.index("tasks:") :]
    scenario = load(text, robots="name,x,y,speed,capacity,skill:lift,outages\ncrane,0,0,1,4,3,120-200|300-350\n")
    assert scenario.robots[0].outages == ((120, 200), (300, 350))


def test_an_asymmetric_matrix_needs_no_positions(load):
    text = "world: schedule\ndistances: roads.csv\nrobots: [{name: cart, count: 2, speed: 2}]\n"
    text += "tasks: [{name: Bay, duration: 1}]"
    assert muster.plan(load(text, roads=";CART;bay\ncart;;3,5\nBay;6,5;0\n"), "nearest").metrics["makespan"] == 6
    no_way_back = muster.plan(load(text, roads=",cart,Bay\ncart,0,3\nBay,,0\n"), iterations=10)
    assert no_way_back.unassigned == {"Bay": "no robot can find a way there and on to its end"}


@pytest.mark.parametrize(
    ("distances", "roads", "complaint"),
    [
        ("[1, 2]", "", "expected the name of a CSV file"),
        ("{cart: {Bay: far}, Bay: {cart: 1}}", "", "found 'far'; expected a distance"),
        ("{cart: {Bay: -1}, Bay: {cart: 1}}", "", "found '-1'; expected a distance"),
        ("{cart: {Bay: 1,5}, Bay: {cart: 1}}", "", "a point in a decimal number"),
        ("roads.csv", ",cart,Bay\ncart,0,far\nBay,1,0\n", "line 2: Bay: found 'far'"),
        ("roads.csv", ",cart,Bay\ncart,0,-3\nBay,1,0\n", "line 2: Bay: found '-3'"),
        ("roads.csv", ",cart,Bay\ncart,0,1\ncart,1,0\n", "line 3: .*a label of its own"),
        ("roads.csv", ",cart,Bay,c\ncart,0,1,2\nBay,,0,1\nc,,,0\n", "half of the table is blank"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(load, distances, roads, complaint):
    text = f"world: schedule\ndistances: {distances}\nrobots: [{{name: cart}}]\ntasks: [{{name: Bay, duration: 1}}]"
    with pytest.raises(muster.InputError, match=complaint):
        load(text, roads=roads)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
@pytest.mark.parametrize("name", ["=1+1", "007", "no", "<b>", "'=x", "1e3", "-2", "a;b", "1.250"])
@pytest.mark.parametrize(
    "text", [SCHEDULE.replace("joint", "NAME"), DELIVERY.replace("bridge", "NAME")], ids=["schedule", "delivery"]
)
def test_a_name_stays_that_text_through_a_plan(load, tmp_path, text, name, suffix):
    scenario = load(text.replace("NAME", json.dumps(name) if "'" in name else name))
    assert scenario.tasks[-1].name == name
    path = tmp_path / f"plan{suffix}"
    plan = muster.plan(scenario, "dispatch", output=path)
    assert muster.check(scenario, path).metrics == pytest.approx(plan.metrics)
    if suffix == ".csv":
        assert not [
            cell for row in csv.reader(path.read_text().splitlines()) for cell in row if cell.startswith(("=", "-"))
        ]


def test_heteromrta_instances_are_found_in_their_folders(tmp_path):
    instance = {
        "setup": {"robots": 1},
        "robots": {"0": {"pose": {"x": 0, "y": 0}, "skillset": {"0": 1, "1": 0}}},
        "tasks": {"0": {"pos": {"x": 0.6, "y": 0.8}, "skillset": {"0": 1, "1": 0}, "duration": 2}},
    }
    for folder in ("env_10", "env_2"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "config.json").write_text(json.dumps(instance))
    evaluation = muster.evaluate("nearest", scenarios=tmp_path)
    assert (evaluation.scenarios, evaluation.results[0].mean("makespan")) == (["env_2", "env_10"], pytest.approx(12))


def test_file_names_stay_in_their_folder_and_apart():
    names = [file_name(text) for text in ("..", "../x", "a/b", "a%2Fb", "é" * 200, "é" * 199 + "e")]
    assert len(set(names)) == len(names)
    assert not [name for name in names if "/" in name or name.startswith(".") or len(name) > 200]


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/scenario.yaml")), ids=lambda path: path.parent.name)
def test_the_examples_can_be_planned(path):
    assert muster.plan(path, iterations=100).metrics["success"] == 1


def test_a_plan_sheet_needs_its_columns_and_warns_of_stale_times(load, tmp_path):
    path = tmp_path / "plan.csv"
    path.write_text("step,robot\n0,crane\n")
    with pytest.raises(muster.InputError, match="'target' column"):
        muster.check(load(DELIVERY), path)
    path.write_text("step,robot,target\n1.0E+01,crane,bridge\n")
    assert muster.check(load(DELIVERY), path).metrics["travel_dist"] > 0
    path.write_text("robot,task,start\nlifter-1,beam,1\nlifter-2,beam\nlifter-2,joint\n")
    assert "start 'beam' at 1;" in muster.check(load(SCHEDULE), path).warnings[0]
