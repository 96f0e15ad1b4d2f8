"""Small inputs with their right answers. Each stands for a kind of fault."""

import shutil

import pytest
from helpers import CASES

import muster

WRONG = CASES / "wrong"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("thirds.yaml", {"makespan": 3}),
        ("epoch-proof.json", {"makespan": 1800000014}),
        ("unused-robot.yaml", {"makespan": 25}),
        ("open-route.yaml", {"makespan": 12}),
        ("kind-and-label.yaml", {"makespan": 7}),
        ("day-too-short.yaml", {"success_rate": 0.75, "success": 0}),
        ("huge-skills.json", {"success": 1}),
    ],
)
@pytest.mark.parametrize("method", ["search", "exact"])
def test_both_planners_find_the_best_plan(name, expected, method):
    plan = muster.plan(WRONG / name, method, iterations=2000)
    assert {metric: plan.metrics[metric] for metric in expected} == pytest.approx(expected, abs=1e-6)
    assert method == "search" or plan.statistics.proved_optimal


def test_exact_sees_that_three_thirds_are_a_whole():
    plan = muster.plan(WRONG / "thirds.yaml", "exact", start=WRONG / "thirds-start.json", iterations=0)
    assert (plan.makespan, plan.statistics.proved_optimal) == (3, True)


@pytest.mark.parametrize(
    ("name", "makespan", "most_travel"),
    [
        ("epoch-search.json", 1800000500, None),
        ("huge-distances.yaml", 10000, None),
        ("slack-routes.json", 50000, 10000),
        ("needless-travel.json", 857.17, 371879),
    ],
)
def test_search_finds_the_makespan_with_no_needless_travel(name, makespan, most_travel):
    metrics = muster.plan(WRONG / name, iterations=30_000).metrics
    assert metrics["makespan"] == pytest.approx(makespan, abs=0.005)
    assert most_travel is None or metrics["travel_dist"] <= most_travel + 1e-6


@pytest.mark.parametrize("needs", ["{lift:2}", "{lift, weld}", "{lift: 1,5}", "{lift: }"])
def test_a_need_without_a_level_is_refused(needs, tmp_path):
    path = tmp_path / "day.yaml"
    path.write_text((WRONG / "need-without-space.yaml").read_text().replace("{lift:2}", needs))
    with pytest.raises(muster.InputError, match=r"day\.yaml, line 6"):
        muster.load_scenario(path)


def test_sheets_with_different_axes_are_refused():
    with pytest.raises(muster.InputError, match=r"robots\.csv.*`x` and `y`.*tasks\.csv.*`lat` and `lon`"):
        muster.load_scenario(WRONG / "mixed-axes.yaml")


def test_a_row_of_totals_is_left_out_with_a_notice(capsys):
    assert [robot.name for robot in muster.load_scenario(WRONG / "total-row.yaml").robots] == [
        "van-1",
        "van-2",
        "crane-1",
    ]
    assert "left out 'Total'" in capsys.readouterr().err


def test_swapped_degrees_are_told_the_order():
    robots, tasks = (
        [{"name": "a", "position": [151, -33], "speed": 1}],
        [{"name": "b", "position": [0, 0], "duration": 1}],
    )
    with pytest.raises(muster.InputError, match=r"\[latitude, longitude\]"):
        muster.load_scenario({"world": "schedule", "coordinates": "latlon", "robots": robots, "tasks": tasks})


@pytest.mark.parametrize("null", ["null", "Null", "NULL", "~"])
def test_each_spelling_of_null_means_the_default(null, tmp_path):
    path = tmp_path / "day.yaml"
    path.write_text((WRONG / "thirds.yaml").read_text() + f"limit: {null}\n")
    assert muster.load_scenario(path).limit is None


def test_an_unknown_key_is_blamed_on_the_file_that_has_it(tmp_path):
    shutil.copy(WRONG / "total-row.csv", tmp_path)
    (tmp_path / "day.yaml").write_text((WRONG / "total-row.yaml").read_text() + "stores: total-row.csv\n")
    with pytest.raises(muster.InputError, match=r"^\S*day\.yaml.*unknown key 'stores'"):
        muster.load_scenario(tmp_path / "day.yaml")
