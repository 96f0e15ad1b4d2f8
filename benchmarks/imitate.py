"""Teaches a run's policy to choose as `search` (schedules) or `lookahead` (deliveries) does on training scenarios.

python benchmarks/imitate.py RUN OUTPUT.safetensors [SCENARIOS [EPOCHS [LEARNING_RATE]]]

The output is a checkpoint, to evaluate or to train on with `--init-from`.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch

import muster
from muster.methods.registry import Registry
from muster.planning.budget import Budget
from muster.planning.compiling import compile_problem
from muster.planning.search import search
from muster.runs.checkpoint import Checkpoint, sections
from muster.runs.config import Optimisation
from muster.runs.folder import find_checkpoint
from muster.training.learner import Learner
from muster.training.ranks import Ranks
from muster.training.samples import Samples, join
from muster.worlds.contract import select
from muster.worlds.registry import world_type
from muster.worlds.schedule.tables import PASS
from muster.worlds.source import Source

BATCH, MINIBATCH, ITERATIONS = 250, 1024, 200
UNKNOWN = -1


def follow_search(world):
    """Each robot takes its route's next task, or passes. Where the simulator allows neither, the lesson ends."""
    problems = (compile_problem(world.scenario(episode, "lesson")) for episode in range(world.batch))
    routes = [search(problem, Budget(0, ITERATIONS, chains=1), 0).draft.routes for problem in problems]
    lost = np.zeros(world.batch, bool)

    def choose(episode, robot, legal):
        route = routes[episode][robot]
        while route and world.tables.tasks[episode, route[0]]["complete"]:
            del route[0]
        row = route[0] + 1 if route and legal[route[0] + 1] else PASS
        lost[episode] |= not legal[row]
        return UNKNOWN if lost[episode] else row

    return lambda turn: np.array(list(map(choose, turn.episode, turn.robot, turn.observation.legal)))


def lessons(world, teacher, scenarios):
    """Observations, and the row that the teacher took for each."""
    for first in range(0, scenarios, BATCH):
        turn = world.reset(first + np.arange(BATCH))
        teach = teacher(world)
        while len(turn.episode):
            rows = teach(turn)
            yield select(turn.observation, rows != UNKNOWN), rows[rows != UNKNOWN]
            turn = world.step(np.where(rows == UNKNOWN, turn.observation.legal.argmax(1), rows))


def main(run, output, scenarios=8000, epochs=4, rate=0.005):
    torch.set_num_threads(1)
    checkpoint, policy = find_checkpoint(run), muster.load_policy(run).float().train().requires_grad_()
    config = checkpoint.description.config
    world = world_type(config.world)(Source(config.family_settings(), config.seed), BATCH, policy.needs)
    [lookahead] = Registry(config.world, exact=False).methods([f"lookahead:{run}"])
    teacher = follow_search if config.world == "schedule" else lookahead.player
    seen, rows = map(join, zip(*lessons(world, teacher, int(scenarios))))
    samples = Samples(policy, seen, np.zeros((len(rows), 0)), np.arange(len(rows)), rows + 1)
    learner = Learner(
        "actor", policy.actor, Optimisation(optimiser="soap", learning_rate=float(rate)), Ranks(torch.device("cpu"))
    )
    random, count, losses = np.random.default_rng(config.seed), len(rows) // MINIBATCH, []

    def loss(batch):
        value = -policy.evaluate_actions(batch.tables, batch.columns[0], batch.recall).log_probs.mean()
        losses.append(value.item())
        return value

    for _ in range(int(epochs)):
        for batch in samples.minibatches(count, 1, random):
            learner.step([partial(loss, batch)], 1 - len(losses) / count / int(epochs))
        print(f"{len(rows):,} lessons, a loss of {np.mean(losses[-count:]):.3f}", flush=True)
    Checkpoint(Path(output), checkpoint.description, sections({"policy": policy.arrays()})).save()


if __name__ == "__main__":
    main(*sys.argv[1:])
