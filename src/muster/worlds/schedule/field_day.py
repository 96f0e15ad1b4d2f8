"""Random days of a utility's crews and drones, in minutes and kilometres. There is more work than fits."""

from typing import Any

import numpy as np

from muster.problems.schedule.scenario import ScheduleScenario

FIELD_DAY = "field-day"
TASKS, TASKS_FOR_EACH_ROBOT = 100, 10
SIDE, DEPOTS, TOWNS, TOWN_SIZE = 60, 3, 8, 5
SHIFT_STARTS, SHIFT = (420, 480), 540
LUNCH = {"name": "lunch", "duration": 30, "release": 690, "latest_start": 810}
KINDS: dict[str, dict[str, Any]] = {
    "line": {"speed": 0.75, "skills": {"line": 1}},
    "meter": {"speed": 0.8, "skills": {"meter": 1}},
    "senior": {"speed": 0.75, "skills": {"line": 1, "meter": 1}},
    "bucket": {"speed": 0.6, "skills": {"lift": 1, "line": 1}},
    "drone": {"speed": 1.0, "skills": {"camera": 1}, "range": 120},
}
# Entries are drawn uniformly from these lists, so repeating one makes it likelier.
SOLO_NEEDS = [{"line": 1}] * 4 + [{"meter": 1}] * 3 + [{"lift": 1}, {"camera": 1}] * 2
TEAM_NEEDS = [{"line": 2}, {"lift": 1, "line": 2}, {"camera": 1, "line": 1}, {"lift": 1, "line": 3, "camera": 1}]
PRIZES, TEAM_PREMIUM = (30, 30, 30, 60, 60, 200), 3
TEAM_SHARE, APPOINTMENT_SHARE = 0.25, 0.55


def field_day(key: int, name: str, robots: int | None, tasks: int | None, solo: bool) -> ScheduleScenario:
    """Draws the day with this key. A `solo` day has neither teams nor lunch, so that routing tools can solve it too."""
    random, tasks = np.random.default_rng(key), tasks or TASKS
    depots, towns = random.uniform(SIDE / 4, 3 * SIDE / 4, (DEPOTS, 2)), random.uniform(0, SIDE, (TOWNS, 2))

    def one_of(choices: Any) -> Any:
        return choices[random.integers(len(choices))]

    def robot(number: int) -> dict[str, Any]:
        kind, start = list(KINDS)[number % len(KINDS)], one_of(SHIFT_STARTS)
        entry = {
            "name": f"{kind}-{number // len(KINDS) + 1}",
            "kind": kind,
            "position": one_of(depots).round(2).tolist(),
        }
        day = {"available_from": start, "available_until": start + SHIFT}
        return entry | KINDS[kind] | day | ({} if solo or kind == "drone" else {"breaks": [LUNCH]})

    def task(number: int) -> dict[str, Any]:
        for_a_team, opens = random.random() < TEAM_SHARE and not solo, one_of(range(480, 841, 30))
        window = {"release": opens, "latest_start": opens + one_of((60, 120))}
        return {
            "name": f"job-{number}",
            "position": random.normal(one_of(towns), TOWN_SIZE).round(2).tolist(),
            "needs": one_of(TEAM_NEEDS if for_a_team else SOLO_NEEDS),
            "duration": one_of(range(15, 76, 5)),
            "prize": one_of(PRIZES) * (TEAM_PREMIUM if for_a_team else 1),
        } | (window if random.random() < APPOINTMENT_SHARE else {})

    fleet = [robot(number) for number in range(robots or max(tasks // TASKS_FOR_EACH_ROBOT, len(KINDS)))]
    day = {"name": name, "objective": {"travel": 1}, "robots": fleet, "tasks": [task(n) for n in range(tasks)]}
    return ScheduleScenario.model_validate(day)
