"""The cost of a day so far, and its metrics. Once the day is over, they equal the checker's."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import fmax, routine
from muster.worlds.schedule.day.tables import (
    ABSENT,
    DONE,
    LOST,
    OPEN,
    UNDER_WAY,
    DayEpisode,
    Tables,
    episode_of,
    robot_at,
    task_at,
)
from muster.worlds.schedule.sums import total

# A required task costs this many times its price once it can no longer be done. Such a price on the tasks that can
# still be done would drown the real costs.
LOSS_FACTOR = 10


@routine
def cost_so_far(day: DayEpisode) -> float:
    """Returns the day's cost as the reward counts it.

    A task that has not begun counts as left out, and as late as it is by now. A required task has no prize, so it costs
    the episode's `undone_price` instead.
    """
    episode = episode_of(day)
    cost = worst = makespan = 0.0
    for task in range(episode.tasks):
        site = task_at(day, task)
        has_begun = site.state in (UNDER_WAY, DONE)
        if not has_begun and site.state != ABSENT:
            is_lost = site.state == LOST or episode.is_over
            price = episode.undone_price * (LOSS_FACTOR if is_lost else 1)
            cost += site.prize if site.prize < np.inf else price
        if has_begun or (site.state == OPEN and not episode.is_over):
            start = site.start if has_begun else episode.now
            worst = fmax(worst, start - site.due)
            cost += episode.lateness_weight * site.weight * fmax(start - site.due, 0.0)
            response = start + site.takes - site.release if has_begun else fmax(start - site.release, 0.0)
            cost += episode.response_weight * site.weight * response
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        cost += episode.travel_weight * robot.travelled + episode.robots_weight * robot.is_used
        makespan = fmax(makespan, robot.since if robot.is_used or robot.travelled > 0 else 0.0)
    return cost + episode.max_lateness_weight * worst + episode.makespan_weight * (makespan or episode.began)


def metrics(tables: Tables) -> dict[str, Array]:
    episodes, tasks, robots = tables.episodes, tables.tasks, tables.robots
    is_real, is_done = np.arange(tasks.shape[1]) < episodes["tasks"][:, None], tasks["state"] == DONE
    is_required, finishes = is_real & (tasks["prize"] == np.inf), tasks["start"] + tasks["takes"]
    is_finished = is_done & ~(is_required & (finishes > episodes["limit"][:, None] + TOLERANCE))
    needs = total(tables.needs[..., 1:])
    is_needy, is_about = is_done & (needs > 0), robots["is_used"] | (robots["travelled"] > 0)
    lateness = np.where(is_done, np.maximum(tasks["start"] - tasks["due"], 0), 0)
    responses = np.where(is_done, finishes - tasks["release"], 0)
    found = {
        "makespan": np.where(is_about.any(1), robots["since"].max(1, where=is_about, initial=0), episodes["began"]),
        "success": (is_finished | ~is_required).all(1).astype(np.int64),
        "success_rate": is_finished.sum(1) / episodes["tasks"],
        "time_cost": total(tasks["start"] * is_done) / is_done.sum(1).clip(1),
        "waiting_time": total(tasks["waited"] * is_done) / episodes["robots"],
        "travel_dist": total(robots["travelled"]),
        "efficiency": np.where(
            is_needy.any(1), total(is_needy * tasks["supplied"] / needs.clip(1e-300)) / is_needy.sum(1).clip(1), 1
        ),
        "lateness": total(lateness),
        "max_lateness": lateness.max(1),
        "robots_used": robots["is_used"].sum(1),
        "changes": np.zeros(len(episodes), np.int64),
        "moves": np.zeros(len(episodes), np.int64),
        "duty": total(robots["duty"] + np.where(robots["left_at"] < np.inf, robots["since"] - robots["left_at"], 0)),
        "max_workload": (robots["worked"] + robots["travelled"] * robots["pace"]).max(1),
        "response": total(responses),
        "overtime": np.zeros(len(episodes)),
    }
    cost = total(np.where(is_real & ~is_done & ~is_required, tasks["prize"], 0))
    cost += episodes["makespan_weight"] * found["makespan"] + episodes["travel_weight"] * found["travel_dist"]
    cost += episodes["lateness_weight"] * total(tasks["weight"] * lateness)
    cost += episodes["response_weight"] * total(tasks["weight"] * responses)
    cost += episodes["max_lateness_weight"] * found["max_lateness"] + episodes["robots_weight"] * found["robots_used"]
    return found | {"cost": cost}
