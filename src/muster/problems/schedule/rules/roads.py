"""With `roads`, times and distances come from a routing server. The folder `roads` has the client."""

from typing import Any

from muster.files.schema import Invalid
from muster.problems.schedule.roads.server import Server
from muster.problems.schedule.rules.rule import Rule
from muster.progress import notice_once


def servers_of(scenario: Any) -> dict[str | None, Server]:
    """Returns the routing servers by profile. The key None holds that of the robots without a profile."""
    given = {None: scenario.roads} | scenario.profiles
    return {profile: each for profile, each in given.items() if isinstance(each, Server)}


class Roads(Rule):
    other_features = ("roads",)

    def require_consistent(self, scenario: Any) -> None:
        if not (servers := servers_of(scenario)):
            return
        if scenario.coordinates != "latlon":
            raise Invalid("roads need latitudes and longitudes; write `coordinates: latlon`", "coordinates")
        if scenario.distances is not None:
            raise Invalid("a scenario with roads gives its matrices as `profiles`", "distances")
        if scenario.time_unit is None:
            notice_once(f"{scenario.name}: times on roads are in minutes, since there is no `time_unit`")
        for robot in (robot for robot in scenario.robots if robot.profile in servers):
            has_a_speed = "speed" in robot.model_fields_set and robot.speed != 1
            if robot.battery and robot.battery.is_timed and not has_a_speed:
                advice = "give its battery a `per_distance`, or the robot the `speed` at which it lasts so long"
                raise Invalid(f"robot {robot.name!r} has a battery that is stated as a time; {advice}", "robots")
            if has_a_speed and not (robot.battery and robot.battery.is_timed):
                notice_once(f"{scenario.name}: on roads, the server says how fast robots are, and not their `speed`")
