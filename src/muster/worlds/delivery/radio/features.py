"""The columns that say how old a robot's beliefs are, and those that tell the critic how wrong they are."""

from muster.arithmetic import Array
from muster.kernels.compiled import cap, distance, entry, flag, fmax, put
from muster.worlds.contract import Observation, State
from muster.worlds.delivery.columns import EgoRadio, OtherRadio, RowRadio
from muster.worlds.delivery.radio.tables import Radios
from muster.worlds.delivery.state import AGENT_COLUMNS
from muster.worlds.delivery.tables import HOLD, Tables

STATE_COLUMNS = 5  # further columns for each robot in the critic's state, which follow the others


@entry
def describe_beliefs(
    views: Tables, radios: Radios, episodes: Array, slots: Array, firsts: tuple[int, int, int], out: Observation
) -> None:
    """Writes the radio's columns. `firsts` gives the index at which they begin in `ego`, `others` and `tasks`."""
    for view, (index, me) in enumerate(zip(episodes, slots)):
        episode, mind, peers = views.episodes[view], radios.minds[index, me], radios.peers[index, me]
        step, per_trip, robots, ages = episode.step, 1 / episode.trip, views.robots[view], 0.0
        for slot in range(episode.robots):
            if slot != me:
                peer, age = peers[slot], (step - peers[slot].time) * per_trip
                way = distance(peer, views.rows[view, robots[slot].target]) / robots[slot].speed * per_trip
                overdue = fmax(age - way, 0.0) if robots[slot].target != HOLD else age
                put(out.others[view, slot], firsts[1], OtherRadio(age=cap(age), overdue=cap(overdue)))
                ages += age / (episode.robots - 1)
        for row in range(episode.first_task, episode.rows):
            if out.tasks_mask[view, row]:
                oldest = 0
                for slot in range(episode.robots):
                    oldest = max(oldest, (step - peers[slot].time) * (slot != me and robots[slot].target == row))
                age = (step - radios.sites[index, me, row].time) * per_trip
                put(out.tasks[view, row], firsts[2], RowRadio(age=cap(age / 4), members_age=cap(oldest * per_trip)))
        ego = EgoRadio(
            hears_nobody=flag(mind.heard_at < step),
            silence=cap((step - mind.heard_at) * per_trip),
            mean_age=cap(ages),
            lull=cap((step - mind.progress_at) * per_trip / 2),
        )
        put(out.ego[view], firsts[0], ego)


@entry
def survey_beliefs(tables: Tables, radios: Radios, episodes: Array, out: State) -> None:
    """Writes the critic's columns on how wrong each robot's beliefs are."""
    for place, index in enumerate(episodes):
        episode, robots, rows = tables.episodes[index], tables.robots[index], tables.rows[index]
        for me in range(episode.robots):
            wrong_targets = mistaken_for = wrong_tasks = 0.0
            for slot in range(episode.robots):
                wrong_targets += slot != me and radios.peers[index, me, slot].target != robots[slot].target
                mistaken_for += slot != me and radios.peers[index, slot, me].target != robots[me].target
            for row in range(episode.first_task, episode.rows):
                believed = radios.sites[index, me, row].left
                wrong_tasks += abs(believed - rows[row].left) * (rows[row].release <= episode.step)
            aims_in_vain = robots[me].target >= episode.first_task and rows[robots[me].target].left == 0
            columns = (
                flag(radios.cut_off[index, me]),
                2 * wrong_targets / episode.robots,
                2 * mistaken_for / episode.robots,
                cap(wrong_tasks / episode.cargo / episode.robots * 2),
                flag(aims_in_vain),
            )
            put(out.agents[place, me], AGENT_COLUMNS, columns)
