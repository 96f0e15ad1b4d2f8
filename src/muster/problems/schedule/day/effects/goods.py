"""The goods of a pickup change hands."""

from dataclasses import replace

from muster.problems.schedule.day.state import DayState


def holders_of(day: DayState, pickup: str) -> tuple[str, ...]:
    """Returns the robots that have a pickup's goods on board."""
    return tuple(name for name in day.carriers_of(pickup) if pickup in day.tracks[name].cargo.picked)


def take_off(day: DayState, pickup: str) -> None:
    for track in (day.tracks[name] for name in holders_of(day, pickup)):
        picked = {name: amounts for name, amounts in track.cargo.picked.items() if name != pickup}
        track.cargo = replace(track.cargo, picked=picked)


def hand_over(day: DayState, pickup: str, team: tuple[str, ...]) -> None:
    """Moves a pickup's goods from whoever had them to this team. An empty team takes them off."""
    if not day.work[pickup].ended_by or (set(team) == set(day.carriers_of(pickup)) and holders_of(day, pickup)):
        return
    take_off(day, pickup)
    day.carriers[pickup] = team
    robots = day.robots_of(team)
    for robot in (robot for robot in robots if robot.capacity):
        track, share = day.tracks[robot.name], robot.share_of(day.tasks[pickup].pickup, robots)
        track.cargo = replace(track.cargo, picked={**track.cargo.picked, pickup: share})
    if not team:
        day.orphans.discard(pickup)
