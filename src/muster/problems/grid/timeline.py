"""A grid plan as tracks and sites."""

from muster.problems.grid.checker import Replay
from muster.problems.grid.scenario import Cell, GridPlan, GridScenario
from muster.problems.timeline import Activity, Site, Span, Timeline, Track


def timeline(scenario: GridScenario, plan: GridPlan) -> Timeline:
    replay = Replay(scenario, plan)
    tracks = [Track(robot.name, robot.name, [(0, *robot.position)]) for robot in scenario.robots]
    sites: list[Site] = []
    standing: dict[Cell, Site] = {}

    def note_new_tasks() -> None:
        for cell, level in replay.tasks.items():
            if cell not in standing:
                standing[cell] = Site(str(level), *cell, True, f"takes {level} to push", replay.step)
                sites.append(standing[cell])

    note_new_tasks()
    while not replay.over:
        step, before = replay.step, dict(replay.robots)
        replay.move_robots()
        for track in tracks:
            cell, pushed = replay.robots[track.name], replay.pushed.get(track.name)
            activity: Activity = "work" if pushed in replay.collected else "wait"
            if pushed or cell != before[track.name]:
                track.record(Span(step, step + 1, activity if pushed else "travel", ""), *cell)
        for cell in replay.collected:
            standing.pop(cell).done = step + 1
        list(replay.spawn_tasks())
        note_new_tasks()
    return Timeline(replay.step, tracks, sites, cells=scenario.size)
