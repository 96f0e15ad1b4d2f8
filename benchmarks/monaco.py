"""A day of 400 appointments in Monaco: planned on its roads, and planned on straight lines and then driven on roads.

MUSTER_DATA=... python benchmarks/monaco.py [SECONDS]
"""

import os
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from osrm import prepared, serving

import muster
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.roads.protocols import Osrm
from muster.problems.schedule.roads.server import Server

SOUTH_WEST, NORTH_EAST = (43.727, 7.411), (43.750, 7.438)


def addresses(server, count, seed):
    """Points on its streets, which can all be reached from the first and back."""
    osrm, random = Osrm(Server(osrm=server)), np.random.default_rng(seed)
    points = [(43.7347, 7.4206)]
    while len(points) < count:
        drawn = random.uniform(SOUTH_WEST, NORTH_EAST, (50, 2)).tolist()
        near = [on for off, on in zip(drawn, osrm.nearest(drawn)) if np.abs(np.subtract(off, on)).max() < 5e-4]
        both_ways = osrm.table(points[:1], near).seconds[0] + osrm.table(near, points[:1]).seconds[:, 0]
        points += [point for point, seconds in zip(near, both_ways) if seconds < np.inf]
    return points[:count]


def day_in_monaco(server, jobs=400, seed=0):
    """Without a way to travel. Each job has to start in a window of half an hour."""
    (yard, *points), random = addresses(server, jobs + 1, seed), np.random.default_rng(seed)
    tasks = [
        {"name": f"job-{number}", "position": point, "duration": 6, "release": opens, "latest_start": opens + 30}
        for number, (point, opens) in enumerate(zip(points, (480 + 15 * random.integers(1, 32, jobs)).tolist()))
    ]
    van = {"name": "van", "count": jobs // 30 + 1, "position": yard, "available_from": 480, "available_until": 1020}
    day = {"world": "schedule", "name": "monaco", "coordinates": "latlon", "time_unit": "minutes"}
    return day | {"objective": {"travel": 1}, "robots": [van], "tasks": tasks}


def missed_on_roads(day, plan):
    """Each van keeps its order, and is late where it is late."""
    tasks = [task.model_dump(exclude={"latest_start"}) | {"due": task.latest_start} for task in day.tasks]
    robots = [robot.model_dump(exclude={"available_until", "speed"}) for robot in day.robots]
    loose = muster.load_scenario(day.model_dump() | {"tasks": tasks, "robots": robots, "objective": {"lateness": 1}})
    atlas, tasks, missed, metres = Atlas(loose), {task.name: task for task in loose.tasks}, 0, 0.0
    for robot in loose.robots:
        (place, home), now = atlas.trip(robot), robot.available_from
        for task in map(tasks.get, plan.task_names()[robot.name]):
            way, place = atlas.way(robot, place, atlas.site(task)), atlas.site(task)
            start = max(now + way.time, task.release)
            missed, metres, now = missed + (start > task.due + 1e-6), metres + way.length, start + task.duration
        metres += atlas.distance(robot, place, home)
    return missed, metres


def main(seconds=20):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        with serving(prepared(Path(os.environ["MUSTER_DATA"], "roads", "monaco.osm.pbf"), folder)) as server:
            bare, began = day_in_monaco(server), time.perf_counter()
            day = muster.load_scenario(bare | {"roads": {"osrm": server}})
            print(f"fetching the ways: {time.perf_counter() - began:.1f} s")
            atlas, van, sites = Atlas(day), day.robots[0], [Atlas(day).site(task) for task in day.tasks]
            ways = [(atlas.straight.length(a, b), *atlas.way(van, a, b)) for a, b in pairwise(sites)]
            straight, metres, minutes = np.sum(ways, 0)
            print(f"a road is {metres / straight:.1f} times the straight line, at {0.06 * metres / minutes:.0f} km/h")
            speeds = {"the speed of the roads": metres / minutes, "that, over their detour": straight / minutes}
            days = {"roads": day} | {
                f"straight lines at {words}": bare | {"robots": [bare["robots"][0] | {"speed": speed}]}
                for words, speed in speeds.items()
            }
            for words, each in days.items():
                plan = muster.plan(each, seconds=float(seconds))
                missed, driven = missed_on_roads(day, plan)
                outcome = f"{len(plan.unassigned)} left out, {missed} missed, {driven / 1000:.0f} km driven"
                print(f"planned on {words}: {outcome}, {plan.travel_dist / 1000:.0f} km planned")


if __name__ == "__main__":
    main(*sys.argv[1:])
