"""Games between two methods in one world, and a round robin of such games."""

import itertools
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from muster.arithmetic import Array
from muster.evaluation.results import Comparison, MethodResult, compare, corrected
from muster.files.errors import InputError
from muster.methods.method import Method, Solved
from muster.methods.play import side_by_side
from muster.methods.players import PolicyMethod, TurnByTurn, play_batch
from muster.progress import progress_bar
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Cadence, Needs, Player, Turn
from muster.worlds.registry import problem_of
from muster.worlds.world import World

TIE = 1e-6  # the largest difference between two teams' tallies that counts as a tie


def scores(own: Array, rival: Array) -> Array:
    """Returns the score of each game from the two teams' tallies: 1 for a win, 1/2 for a tie and 0 for a loss."""
    return np.where(np.abs(own - rival) <= TIE, 0.5, own > rival)


def shared_needs_and_cadence(methods: Sequence[TurnByTurn]) -> tuple[Needs, Cadence]:
    """Returns what one world must compute, and when it must ask for decisions, so that these methods can share it."""
    needs, policies = [method.needs for method in methods], [m for m in methods if isinstance(m, PolicyMethod)]
    shared: dict[str, object] = {"groups": tuple({group for each in needs for group in each.groups})}
    shared["supervision"] = False  # Supervision would change how the other side plays.
    for field in Needs.model_fields.keys() - shared.keys():
        wanted = {method.label: value for method in methods if (value := getattr(method.needs, field))}
        if len(set(wanted.values())) > 1:
            raise InputError(f"these cannot meet in one world, since their {field} differ: {wanted}")
        shared[field] = next(iter(wanted.values()), getattr(Needs(), field))
    # Rules take the cadence of the policies. Where a gate is asked, a method without one keeps its target.
    cadences = {method.label: method.cadence for method in policies or methods}
    leader = max(cadences, key=lambda label: cadences[label].reconfiguration == "learned")
    for label, cadence in cadences.items():
        for setting, value in cadence:
            led = getattr(cadences[leader], setting)
            ungated = cadence.reconfiguration == "event" and (led == "learned" or setting == "gate_interval")
            if value != led and not ungated:
                raise InputError(f"{label} plays with {setting} {value!r} and {leader} with {led!r}; a game has one")
    return Needs.model_validate(shared), cadences[leader]


def _duel(sides: Sequence[TurnByTurn], world: World) -> Player:
    """Returns a player that lets each team's method choose for that team's robots."""
    players = [method.player(world) for method in sides]

    def act(turn: Turn) -> Array:
        actions = np.zeros(len(turn.team), np.int64)
        for team, player in enumerate(players):
            if (own := turn.team == team).any():
                actions[own] = player(turn.part(own))
        return actions

    return act


def play_games(sides: Sequence[TurnByTurn], benchmark: Benchmark, plans: int = 0) -> list[Solved]:
    """Plays every scenario once, with the first method as the first team."""
    first, label = sides[0], " vs ".join(method.label for method in sides)
    solve = partial(play_batch, benchmark, *shared_needs_and_cadence(sides), label, plans, 1)
    with ExitStack() as stack:
        for method in sides:
            stack.enter_context(method.one_thread_each())
        return list(side_by_side(solve, partial(_duel, sides), first.batches(benchmark), first.options.threads))


def score_of(games: Sequence[Solved], side: int, benchmark: Benchmark) -> Array:
    tallies = np.array([[game.metrics[name] for game in games] for name in benchmark.world.tallies])
    return scores(tallies[side], tallies[1 - side])


def round_robin(
    methods: Sequence[Method], benchmark: Benchmark, plans: int
) -> tuple[list[MethodResult], list[Comparison], Array]:
    """Has each pair of methods play each scenario from both sides.

    Returns each method's result, the comparisons of the pairs, and the scores [method, opponent, side, scenario].
    """
    players = [method for method in methods if isinstance(method, TurnByTurn)]
    shared_needs_and_cadence(players)
    pairs, games, seconds = list(itertools.permutations(range(len(players)), 2)), {}, np.zeros(len(players))
    with progress_bar("round robin") as report:
        for pair in pairs:
            began = time.perf_counter()
            games[pair] = play_games([players[index] for index in pair], benchmark, plans)
            seconds[list(pair)] += time.perf_counter() - began
            report(len(games) / len(pairs), f"{len(games)}/{len(pairs)} pairings")
    table = np.zeros((len(players), len(players), 2, benchmark.count))
    for (a, b), played in games.items():
        table[a, b, 0], table[b, a, 1] = score_of(played, 0, benchmark), score_of(played, 1, benchmark)

    results = []
    for own, method in enumerate(players):
        meetings = [(rival, side) for rival in range(len(players)) if rival != own for side in range(2)]
        played = [game for rival, side in meetings for game in games[(rival, own) if side else (own, rival)]]
        episodes = problem_of(benchmark.world).tabulate([game.metrics for game in played])
        labels = {
            "opponent": [players[rival].label for rival, _ in meetings for _ in range(benchmark.count)],
            "side": ["ab"[side] for _, side in meetings for _ in range(benchmark.count)],
        }
        episodes = {"score": np.concatenate([table[own, rival, side] for rival, side in meetings])} | episodes
        kept = [game.plan for (a, _), each in games.items() if a == own for game in each if game.plan]
        results.append(replace(MethodResult.of(method, seconds[own], episodes, played), plans=kept, labels=labels))
    return results, _compare(table, [method.label for method in players]), table


def _compare(table: Array, labels: list[str]) -> list[Comparison]:
    """Compares each pair. A scenario's two games are one observation for the interval, and two for the counts."""
    comparisons = []
    for a, b in itertools.combinations(range(len(labels)), 2):
        sides = {labels[a]: {"score": table[a, b].mean(0)}, labels[b]: {"score": table[b, a].mean(0)}}
        [pair] = compare(sides, "score", maximise=True)
        wins, ties, losses = (int(np.sum(table[a, b] == score)) for score in (1, 0.5, 0))
        comparisons.append(replace(pair, wins=wins, ties=ties, losses=losses))
    return corrected(comparisons)
