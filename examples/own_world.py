"""A world of your own: robots on a rail share out jobs, and the last of them should finish early.

muster train --world examples/own_world.py:Rail --minutes 0.5 --output runs/rail
muster evaluate runs/rail random --world examples/own_world.py:Rail
"""

from typing import ClassVar, NamedTuple

import numpy as np

import muster


class RailFamily(muster.Family):
    robots: int = 2
    jobs: int = 8


class Tables(NamedTuple):
    """All that changes in an episode. The first axis is the episode."""

    robots: np.ndarray  # where each is
    clocks: np.ndarray  # when each is free
    jobs: np.ndarray
    open: np.ndarray


class Rail(muster.World):
    name = "rail"
    metric = "makespan"
    family_type = RailFamily
    # HATT asks for all three groups by default.
    groups: ClassVar = {
        "raw": muster.Columns(ego=("place",), others=("offset", "free_in"), tasks=("offset",)),
        "physics": muster.Columns(tasks=("travel",)),
        "resource": muster.Columns(),
    }

    def draw(self, family, keys):
        places = np.array([np.random.default_rng(key).random(family.robots + family.jobs) for key in keys])
        robots, jobs = places[:, : family.robots], places[:, family.robots :]
        return Tables(robots, np.zeros_like(robots), jobs, np.ones(jobs.shape, bool))

    def describe(self):
        robots, jobs = self.tables.robots.shape[1], self.tables.jobs.shape[1]
        sizes = {"state_agents": 2, "state_tasks": 1, "state_global": 0}
        return muster.Layout(columns=self.columns, robots=robots, others=robots, rows=jobs, **sizes)

    def deciding(self):
        """The robot that is free first."""
        first = np.arange(self.layout.robots) == self.tables.clocks.argmin(1, keepdims=True)
        return first & self.tables.open.any(1, keepdims=True)

    def advance(self, episode, robot, actions):
        robots, clocks, jobs, is_open = self.tables
        outcome, before = muster.Outcome.blank(self.batch), clocks.max(1)
        clocks[episode, robot] += np.abs(jobs[episode, actions] - robots[episode, robot])
        robots[episode, robot], is_open[episode, actions] = jobs[episode, actions], False
        outcome.reward[:, 0], outcome.elapsed[episode] = before - clocks.max(1), 1
        outcome.terminated[:] = ~is_open.any(1)
        return outcome

    def observe(self, episode, robot):
        robots, clocks, jobs, is_open = (table[episode] for table in self.tables)
        place, now = self.tables.robots[episode, robot, None], self.tables.clocks[episode, robot, None]
        seen = self.layout.blank_observation(len(episode), self.needs)
        seen.tasks_mask[:] = seen.legal[:] = is_open
        seen.others_mask[:] = True
        offered = {
            "ego": {"place": place[:, 0]},
            "others": {"offset": robots - place, "free_in": clocks - now},
            "tasks": {"offset": (jobs - place) * is_open, "travel": np.abs(jobs - place) * is_open},
        }
        for table, names in self.columns:  # only those that the method asked for
            for column, name in enumerate(names):
                getattr(seen, table)[..., column] = offered[table][name]
        return seen

    def survey(self, episodes):
        robots, clocks, jobs, is_open = (table[episodes] for table in self.tables)
        state = self.layout.blank_state(len(episodes), self.layout.rows)
        state.agents[:], state.agents_mask[:] = np.stack([robots, clocks - clocks.max(1, keepdims=True)], -1), True
        state.tasks[..., 0], state.tasks_mask[:] = jobs * is_open, is_open
        return state

    def metrics(self):
        return {"makespan": self.tables.clocks.max(1)}


if __name__ == "__main__":
    muster.check_world(Rail)
    print("Rail keeps the contract.")
