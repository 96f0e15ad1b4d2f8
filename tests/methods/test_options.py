import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import muster
from muster.problems.kinds import DELIVERY, GRID


@pytest.fixture(scope="module")
def scenario():
    return muster.generate("schedule", count=1)[0]


def test_an_option_that_a_method_does_not_use_gets_a_notice(scenario, capsys):
    muster.plan(scenario, "dispatch", seconds=5, mappo={"clip": 0.1}, max_open_tasks=3, threads=1)
    said = [line for line in capsys.readouterr().err.splitlines() if line.startswith("notice")]
    assert said == ["notice: `seconds` is not used by dispatch", "notice: `mappo.clip` is not used by dispatch"]
    muster.evaluate(["search", "nearest"], scenarios=scenario, iterations=1, batch_size=2)
    assert (
        capsys.readouterr().err.count("`iterations` is not used by nearest\nnotice: `batch_size` is not used by search")
        == 1
    )


@pytest.mark.parametrize("method", ["search", "exact", "dispatch"])
def test_a_field_that_a_method_has_not_declared_is_refused_by_name(method):
    class Fragile(muster.ScheduleTask):
        fragile: bool = False

    def scenario(fragile):
        task = Fragile(name="vase", position=(1, 0), duration=1, fragile=fragile)
        return muster.ScheduleScenario(
            robots=[muster.ScheduleRobot(name="van", position=(0, 0), speed=1)], tasks=[task]
        )

    assert muster.plan(scenario(False), method).metrics["makespan"] == 3
    with pytest.raises(muster.InputError, match=rf"{method} cannot honour `tasks.fragile` \(of 'vase'\)"):
        muster.plan(scenario(True), method)


def test_stop_sees_the_best_cost_fall_and_ends_the_search_with_that_plan(scenario):
    seen = []
    plan = muster.plan(scenario, seconds=600, stop=lambda progress: seen.append(progress) or progress.iterations > 500)
    assert seen[-1].iterations > 500 >= seen[-2].iterations
    assert plan.metrics["makespan"] <= seen[-1].best_cost + 1e-9 < seen[0].best_cost


@pytest.mark.parametrize("method", ["search", "exact"])
def test_one_thread_can_stop_the_planner_of_another(scenario, method):
    began, enough = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        planning = pool.submit(
            muster.plan, scenario, method, seconds=600, stop=lambda _: began.set() or enough.is_set()
        )
        began.wait()
        enough.set()
        assert muster.check(scenario, planning.result(timeout=300)).valid


def test_metrics_take_their_declared_order_and_only_a_count_may_be_missing():
    table = GRID.tabulate([{"pickups_1": 2, "return": 2}, {"pickups_2": 1, "pickups_1": 0, "return": 4}])
    assert [(name, column.tolist()) for name, column in table.items()] == [
        ("return", [2, 4]),
        ("pickups_1", [2, 0]),
        ("pickups_2", [0, 1]),
    ]
    with pytest.raises(RuntimeError, match="lacks the metric 'success'"):
        DELIVERY.tabulate([{"makespan": 3}])
