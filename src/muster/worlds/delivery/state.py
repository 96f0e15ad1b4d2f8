"""The critic's view of a delivery episode. Unlike a robot, it sees the clock and what is to come."""

from muster.arithmetic import Array
from muster.kernels.compiled import cap, flag, fmin, kernel, put
from muster.worlds.contract import State
from muster.worlds.delivery.commitments import Scratch, tally_commitments
from muster.worlds.delivery.tables import HOLD, NOT_ASKED, Tables
from muster.worlds.skills import weigh

AGENT_COLUMNS, TASK_COLUMNS, GLOBAL_COLUMNS = 16, 12, 8
RIVAL_TASK_COLUMNS = 3  # further task columns, which follow the others when two fleets compete


@kernel
def survey(tables: Tables, episodes: Array, sides: Array, scratch: Scratch, out: State) -> None:
    """Fills in the critic's state of these episodes, each from the side of its team in `sides`."""
    for place, index in enumerate(episodes):
        episode, rows, weights = tables.episodes[index], tables.rows[index], tables.skill_weights[index]
        per_trip, per_cargo = 1 / episode.trip, 1 / episode.cargo
        tally_commitments(tables, index, sides[index], -1, scratch)
        work = 0.0
        for row in range(episode.first_task, episode.rows):
            task, promised = rows[row], scratch.commitments[row]
            if task.left == 0:
                continue
            need, gap = weigh(tables.needs[index, row], weights), weigh(scratch.gaps[row], weights)
            left, onward = task.left * per_cargo / 2, task.onward / episode.length
            covered = fmin(promised.load, task.left) * per_cargo / 2
            work += left * onward
            out.tasks_mask[place, row] = True
            columns = out.tasks[place, row]
            at = put(columns, 0, (cap(left), cap(onward), cap(left * onward), cap(need / 2), cap(gap / 2)))
            at = put(columns, at, (cap(covered), cap(covered) * flag(gap == 0), flag(promised.load >= task.left)))
            at = put(columns, at, (cap(promised.members / 2), cap(promised.latest * per_trip)))
            release = max(task.release - episode.step, 0) * per_trip
            put(columns, at, (cap(promised.returning * per_cargo / 2), cap(release / 4)))
        for slot in range(episode.robots):
            robot = tables.robots[index, slot]
            if robot.team != sides[index]:
                continue
            task, promised = rows[robot.target], scratch.commitments[robot.target]
            at_task = robot.target >= episode.first_task
            outage = 0
            for span in tables.outages[index, slot]:
                outage += max(span[1] - max(span[0], episode.step), 0)
            out.agents_mask[place, slot] = True
            columns = out.agents[place, slot]
            at = put(
                columns, 0, (robot.speed / episode.speed, cap(robot.capacity * per_cargo), cap(robot.load * per_cargo))
            )
            at = put(
                columns,
                at,
                (cap(weigh(tables.skills[index, slot], weights)), flag(robot.out), cap(outage * per_trip / 2)),
            )
            at = put(columns, at, (flag(robot.asked != NOT_ASKED), flag(robot.target == HOLD), flag(at_task)))
            at = put(columns, at, (cap(scratch.arrivals[slot] * per_trip), cap(promised.latest * per_trip)))
            at = put(columns, at, (cap(weigh(scratch.gaps[robot.target], weights)), cap(task.left * per_cargo / 2)))
            surplus = cap((promised.load - task.left) * per_cargo / 2)
            put(columns, at, (surplus, cap(task.onward / episode.length), flag(robot.present)))
        clock, unsent = episode.step / episode.par, 1 - episode.sent / episode.total
        pace = episode.trip / episode.par * 20
        at = put(
            out.global_[place], 0, (2 * clock - 1, 2 * unsent - 1, cap(pace), cap(work * pace / episode.robots / 2))
        )
        scale = episode.cargo * episode.robots / episode.total * 5
        at = put(
            out.global_[place], at, (cap(scale), cap(episode.unfinished / episode.robots), 4 * (clock + unsent - 1))
        )
        put(out.global_[place], at, (8 / (8 + episode.robots),))
        if episode.teams == 2:
            _survey_rivals(tables, index, 1 - sides[index], scratch, out.tasks[place])


@kernel
def _survey_rivals(tables: Tables, index: int, team: int, scratch: Scratch, out: Array) -> None:
    episode = tables.episodes[index]
    tally_commitments(tables, index, team, -1, scratch)
    for row in range(episode.first_task, episode.rows):
        promised, gap = scratch.commitments[row], weigh(scratch.gaps[row], tables.skill_weights[index])
        covered = fmin(promised.load, tables.rows[index, row].left) / episode.cargo / 2
        put(out[row], TASK_COLUMNS, (cap(covered), cap(gap / 2), cap(promised.latest / episode.trip)))
