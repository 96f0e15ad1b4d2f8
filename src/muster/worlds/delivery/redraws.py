"""Redraws parts of drawn scenarios, as a family's settings ask. With two fleets, mirrored tasks stay alike."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import kernel, randint
from muster.problems.scenario import MAX_STEPS
from muster.worlds.delivery.tables import Tables
from muster.worlds.workload import draw_coalition_needs, waiting_time


@kernel
def redraw_needs(tables: Tables, streams: Array, size: int, fleets: int) -> None:
    for index, (episode, stream) in enumerate(zip(tables.episodes, streams)):
        levels, needs = tables.skills[index, : episode.robots // fleets], tables.needs[index]
        for row in range(episode.first_task, episode.rows):
            if (row - episode.first_task) % fleets:
                for skill in range(needs.shape[1]):
                    needs[row, skill] = needs[row - 1, skill]
            else:
                draw_coalition_needs(levels, size, needs[row], stream)


@kernel
def redraw_releases(tables: Tables, streams: Array, late_share: float, rate: float, fleets: int) -> None:
    for index, (episode, stream) in enumerate(zip(tables.episodes, streams)):
        tasks, time = tables.rows[index, episode.first_task : episode.rows], 0.0
        for number, task in enumerate(tasks):
            if number % fleets == 0 and number >= len(tasks) - int(late_share * len(tasks) + 0.5):
                time += waiting_time(stream, rate / fleets)
            task.release = min(np.ceil(time), MAX_STEPS)


@kernel
def redraw_outages(tables: Tables, streams: Array, rate: float) -> None:
    """Draws each robot's outages at this rate per step. Each lasts 50 to 150 steps, as in the standard family."""
    for index, (episode, stream) in enumerate(zip(tables.episodes, streams)):
        for slot in range(episode.robots):
            time = 0.0
            for outage in tables.outages[index, slot]:
                time += np.ceil(waiting_time(stream, rate))
                outage[0] = outage[1] = 0
                if time < episode.limit:
                    outage[0], outage[1] = time, min(time + randint(stream, 50, 150), MAX_STEPS)
                    time = float(outage[1])
