"""Who holds each plug and each resource, and who waits for it meanwhile."""

import math
from collections.abc import Iterator, Mapping, Sequence

from muster.arithmetic import is_late
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Call, Charge, Entry, Visit
from muster.problems.timeline import Pool, Use

Routes = Mapping[str, Sequence[Entry]]  # routes with all their times filled in


def pools_of(scenario: ScheduleScenario, tasks: Mapping[str, ScheduleTask], routes: Routes) -> list[Pool]:
    pools = {("resource", name): Pool(name, "resource", room) for name, room in scenario.resources.items()}
    pools |= {("charger", each.name): Pool(each.name, "charger", each.plugs) for each in scenario.chargers}
    for key, use in (*_uses_by_tasks(tasks, routes), *_uses_by_calls(scenario, routes)):
        if key in pools:
            pools[key].uses.append(use)
    for pool in pools.values():
        pool.uses.sort(key=lambda use: (use.start, use.end))
        pool.uses = [_with_its_queue(use, pool) for use in pool.uses]
    return [*pools.values()]


def _uses_by_tasks(tasks: Mapping[str, ScheduleTask], routes: Routes) -> Iterator[tuple[tuple[str, str], Use]]:
    teams: dict[str, dict[str, Visit]] = {}
    for robot, route in routes.items():
        for visit in (entry for entry in route if isinstance(entry, Visit)):
            teams.setdefault(visit.task, {})[robot] = visit
    visits = {name: next(iter(team.values())) for name, team in teams.items()}
    for task in (tasks[name] for name in teams if name in tasks and tasks[name].uses):
        start, finish = visits[task.name].start or 0.0, visits[task.name].finish or 0.0
        waits = [task.opens, *(start if each.arrive is None else each.arrive for each in teams[task.name].values())]
        for lag in (lag for lag in task.lags if lag.task in visits):
            earlier = visits[lag.task]
            waits.append(((earlier.finish if lag.from_ == "finish" else earlier.start) or 0.0) + lag.min)
        ready = min(task.next_start(max(waits)), start)
        for name, count in task.uses.items():
            yield ("resource", name), Use(ready, start, finish, tuple(teams[task.name]), task.name, count)


def _uses_by_calls(scenario: ScheduleScenario, routes: Routes) -> Iterator[tuple[tuple[str, str], Use]]:
    stations = scenario.stations
    for robot, route in routes.items():
        for call in (entry for entry in route if isinstance(entry, Call) and entry.key in stations):
            station, start = stations[call.key], call.start or 0.0
            ready = min(max(start if call.arrive is None else call.arrive, station.opens), start)
            use = Use(ready, start, call.finish or start, (robot,), "", 1)
            if isinstance(call, Charge):
                yield ("charger", call.name), use
            yield from ((("resource", name), use._replace(amount=count)) for name, count in station.holds.items())


def _with_its_queue(use: Use, pool: Pool) -> Use:
    """Notes whom the use queued behind. A wait is a queue only if the pool had no room at some moment of it."""
    if not is_late(use.start, use.ready):
        return use._replace(ready=use.start)
    rivals = [each for each in pool.uses if is_late(use.start, each.start) and is_late(each.end, use.ready)]
    for moment in (max(each.start, use.ready) for each in rivals):
        held = sum(each.amount for each in rivals if each.start <= moment < each.end)
        if held + use.amount > (pool.room or math.inf):
            return use._replace(behind=max(rivals, key=lambda each: each.end).holder)
    return use._replace(ready=use.start)
