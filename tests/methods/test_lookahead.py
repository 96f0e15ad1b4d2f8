import numpy as np
import pytest
from helpers import assert_checker_agrees, random_schedule

import muster

SMALL = {"robots": 4, "tasks": 4}


@pytest.mark.parametrize("method", ["lookahead", "lookahead:dispatch"])
@pytest.mark.parametrize("seed", range(2))
def test_scenarios_that_differ_only_later_get_the_same_decisions_until_then(method, seed):
    [drawn] = muster.generate("delivery", count=1, seed=seed, env=SMALL | {"limit": 130})
    one = drawn.model_dump()
    one["robots"] = [robot | {"outages": []} for robot in one["robots"]]
    one["tasks"] = [task | {"release": 0} for task in one["tasks"]]
    one["robots"][0]["outages"], one["tasks"][3]["release"] = [(20, 100)], 100
    other = muster.load_scenario(one).model_dump(mode="json")
    other["robots"][0]["outages"], other["robots"][1]["outages"] = [(20, 900)], [(101, 400)]
    other["tasks"][3] |= {"release": 110, "position": (0, 0), "amount": 300}
    other["tasks"] = [*other["tasks"], {"name": "more", "position": (99, 99), "amount": 50, "release": 100}]
    first, second = ([each for each in muster.plan(data, method).decisions if each[0] < 100] for data in (one, other))
    assert first == second


def test_a_fork_without_foresight_knows_only_what_has_happened():
    robots = [{"name": "van", "position": [0, 0], "speed": 1, "capacity": 9, "outages": [[3, 50]]}]
    tasks = [{"name": name, "position": [5, 0], "amount": 2, "release": at} for name, at in [("a", 0), ("b", 70)]]
    depots = [{"name": "yard", "position": [0, 0]}]
    world = muster.make_world(
        "delivery", scenarios={"world": "delivery", "depots": depots, "robots": robots, "tasks": tasks}
    )
    world.reset()
    blind = world.fork([0], foresight=False)
    assert blind.step(np.array([2])).terminated.all()
    assert (blind.metrics()["makespan"], world.step(np.array([2])).elapsed) == (7, 50)


def test_where_all_is_known_it_is_never_worse_than_its_base():
    scenarios = [random_schedule(seed, limit=None) for seed in range(40)]
    evaluation = muster.evaluate(["lookahead:dispatch", "dispatch"], scenarios=scenarios, save_plans=True)
    assert_checker_agrees(scenarios, evaluation)
    assert evaluation.comparisons[0].losses == 0 < evaluation.comparisons[0].wins


@pytest.mark.parametrize("order", ["in_turn", "simultaneous"])
def test_it_improves_deliveries_whatever_the_batch(order):
    def run(*methods, **options):
        return muster.evaluate(methods, world="delivery", env=SMALL, eval_episodes=6, order=order, **options)

    whole, parts = run("lookahead:dispatch", "dispatch", threads=1), run("lookahead:dispatch", batch_size=3)
    assert whole.comparisons[0].difference < 0
    assert (whole.results[0].episodes["makespan"] == parts.results[0].episodes["makespan"]).all()


def test_without_time_it_plays_as_its_base():
    [scenario] = muster.generate("delivery", count=1, env=SMALL)
    assert muster.plan(scenario, "lookahead", seconds=1e-9).decisions == muster.plan(scenario, "pretrained").decisions


def test_what_it_cannot_wrap_is_refused():
    with pytest.raises(muster.InputError, match="a rule or a policy"):
        muster.evaluate("lookahead:search", world="delivery", eval_episodes=1)
    with pytest.raises(muster.InputError, match="rival"):
        muster.evaluate("lookahead", world="delivery", family="contested", eval_episodes=1)


def test_a_doubted_choice_must_win_by_more_than_the_rollouts_error(monkeypatch):
    [scenario] = muster.generate("delivery", count=1, env=SMALL)
    plain = muster.plan(scenario, "pretrained").decisions
    assert muster.plan(scenario, "lookahead").decisions != plain
    monkeypatch.setattr("muster.worlds.delivery.world.LONG_ROLLOUT_ERROR", 1e12)
    assert muster.plan(scenario, "lookahead").decisions == plain
