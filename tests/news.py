"""Logs that can be true, by plain bookkeeping that shares no code with Muster's."""

import math


class Logbook:
    """A growing log, which knows who is busy and who is out, and so which events may come next."""

    def __init__(self):
        self.events = []
        self.under_way = {}  # the team of each task
        self.over = set()  # the tasks that are finished or cancelled
        self.back_at = {}

    def is_out(self, robot, time):
        return time < self.back_at.get(robot, 0)

    def is_free(self, robot, time):
        return not self.is_out(robot, time) and not any(robot in team for team in self.under_way.values())

    def may_start(self, task, team, time):
        is_open = task not in self.under_way and task not in self.over
        return is_open and all(self.is_free(robot, time) for robot in team)

    def start(self, time, task, team):
        self.under_way[task] = team
        self.note(time, "started", task=task)

    def end(self, time, how, task):
        """Logs that a task is `finished`, `cancelled` or `abandoned`."""
        self.under_way.pop(task, None)
        if how != "abandoned":
            self.over.add(task)
        self.note(time, how, task=task)

    def take_out(self, time, robot, until=None):
        self.under_way = {task: team for task, team in self.under_way.items() if robot not in team}
        self.back_at[robot] = until or math.inf
        self.note(time, "out", robot=robot, until=until)

    def bring_back(self, time, robot):
        del self.back_at[robot]
        self.note(time, "back", robot=robot)

    def note(self, time, event, **fields):
        self.events.append({"time": time, "event": event} | {name: value for name, value in fields.items() if value})
