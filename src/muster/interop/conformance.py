"""`check_world`: tests a world against the contract."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.methods.options import RuleOptions
from muster.methods.players import RuleMethod
from muster.problems.plan import misreported
from muster.training.worlds import make_world
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Turn
from muster.worlds.registry import built_in_ancestor
from muster.worlds.rules import RANDOM
from muster.worlds.source import Family
from muster.worlds.world import World

EPISODES = 4
SNAPSHOT_TURN, MOST_TURNS = 8, 100_000


def check_world(world: str | type[World], **settings: Any) -> None:
    """Tests a world of your own against the contract that Muster's trainers and methods rely on.

    It plays a few episodes at random, and raises `InputError` at the first breach.

    Args:
        world: The world's class, or its name as `file.py:Class`.
        settings: Further arguments of `make_world`, such as `env`.
    """
    batched = make_world(world, batch=EPISODES, **settings)
    for breach in _breaches(batched, make_world(world, **settings)):
        raise InputError(f"the {batched.name} world breaks the contract: {breach}")


def _breaches(world: World, single: World) -> Iterator[str]:
    turn, turns, snapshot = world.reset(), 0, world.snapshot()
    while len(turn.episode):
        yield from (f"in turn {turns}, {breach}" for breach in _breaches_of_a_turn(world, turn))
        if turns == MOST_TURNS:
            yield f"an episode has not ended after {MOST_TURNS:,} turns"
        turns, snapshot = turns + 1, world.snapshot() if turns < SNAPSHOT_TURN else snapshot
        turn = world.step(RANDOM.act(world, turn))
    yield from _breaches_of_a_turn(world, turn)
    metrics = world.metrics()
    if world.metric not in metrics or any(np.shape(values) != (EPISODES,) for values in metrics.values()):
        yield f"metrics() must give a value for each episode, of {world.metric!r} among others"

    metrics = {name: values.copy() for name, values in metrics.items()}
    if not _same(metrics, _finish(world, world.reset())):
        yield "the same episodes played twice differ; take all chance from the keys given to `draw`"
    for number in range(EPISODES):
        alone = _finish(single, single.reset(np.array([number])))
        if not _same({name: values[number : number + 1] for name, values in metrics.items()}, alone):
            yield f"episode {number} differs when it is played alone; episodes must not affect each other"
    if not _same(metrics, _finish(world, world.restore(snapshot))):
        yield "a restored snapshot plays on differently; keep all that changes in `tables`"

    turn = world.reset(restart=True)
    for _ in range(turns + 1):
        turn = world.step(RANDOM.act(world, turn))
        if len(np.unique(turn.episode)) < EPISODES:
            yield "after a restart, an episode has nobody to decide"
    if built_in_ancestor(world) and isinstance(family := world.source.scenarios, Family):
        benchmark = Benchmark.drawn(type(world), family, 0, "train", EPISODES)
        solved = RuleMethod(RANDOM, world.cadence, RuleOptions(threads=1)).solve(benchmark, EPISODES)
        for scenario, plan in zip(benchmark.scenarios, (each.plan for each in solved if each.plan)):
            verdict = world._problem.check(scenario, plan)
            yield from (f"the checker disagrees: {each}" for each in (*verdict.problems, *misreported(plan, verdict)))


def _finish(world: World, turn: Turn) -> dict[str, Array]:
    while len(turn.episode):
        turn = world.step(RANDOM.act(world, turn))
    return world.metrics()


def _same(first: dict[str, Array], second: dict[str, Array]) -> bool:
    return all(np.array_equal(values, second[name]) for name, values in first.items())


def _breaches_of_a_turn(world: World, turn: Turn) -> Iterator[str]:
    seen, state, layout = turn.observation, world.state(), world.layout
    blanks = (
        layout.blank_observation(len(turn.episode), world.needs),
        layout.blank_state(EPISODES, state.tasks.shape[1]),
    )
    for what, tables, blank in zip(("observation", "state"), (seen._asdict(), state._asdict()), blanks):
        for (name, table), wanted in zip(tables.items(), blank):
            if (table.shape, table.dtype) != (wanted.shape, wanted.dtype):
                yield f"the {what}'s {name} is {table.dtype} {table.shape}, not {wanted.dtype} {wanted.shape}"
            if not np.isfinite(table).all():
                yield f"the {what}'s {name} is not finite"
    if not seen.legal.any(1).all():
        yield "a deciding robot has no legal row"
    if (seen.legal & ~seen.tasks_mask).any():
        yield "a legal row is outside `tasks_mask`"
    if seen.tasks[~seen.tasks_mask].any() or seen.others[~seen.others_mask].any():
        yield "padding is not zero"
    if not turn.active[turn.episode, turn.robot].all():
        yield "a robot that is not active has to decide"
    if not state.agents_mask.any(1).all():
        yield "the state has no robot in `agents_mask`"
    if turn.reward.ndim != 2 or not np.isfinite(turn.reward).all() or (turn.elapsed < 0).any():
        yield "`reward` must be finite and [episodes, teams], and `elapsed` not negative"
    if (turn.terminated & turn.truncated).any():
        yield "an episode is both terminated and truncated"
    if (np.isin(np.arange(EPISODES), turn.episode) == (turn.terminated | turn.truncated)).any():
        yield "an episode must have a deciding robot exactly until it is terminated or truncated"
