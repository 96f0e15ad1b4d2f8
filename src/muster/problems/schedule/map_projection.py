"""Lays a day's places out on a plane, for maps."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.track_builder import Ends
from muster.problems.schedule.travel import Place, Point
from muster.problems.timeline import Site, describe_needs


class MapProjection:
    def __init__(
        self,
        day: DayState,
        tasks: Collection[ScheduleTask],
        others: Iterable[Place],
        last: "MapProjection | None" = None,
    ) -> None:
        """Embedding a matrix is slow, so the points of the `last` plane are reused if it has all these places."""
        self.day, self.atlas, self.tasks, self.geography = day, day.atlas, tasks, Geography(day.atlas)
        places = [place for task in tasks for place in (self.atlas.site(task), self.atlas.exit(task))]
        places += (place for robot in day.scenario.robots for place in self.atlas.trip(robot) if place)
        for place in (*places, *map(self.atlas.site, day.stations.values()), *others):
            self.geography.add(place)
        self.is_to_scale = all(place.point for place in self.geography.places)
        self._points: list[Point]
        if last and {*last.geography.places} >= {*self.geography.places} and not self.is_to_scale:
            self.geography, self._points = last.geography, last._points
        else:
            self._points = [(x, y) for x, y in self.geography.points().tolist()]

    def point(self, place: Place) -> Point:
        return self._points[self.geography.add(place)]

    @cached_property
    def ends(self) -> Ends:
        atlas, point = self.atlas, self.point
        ends = {("task", task.name): (point(atlas.site(task)), point(atlas.exit(task))) for task in self.tasks}
        return ends | {key: (point(atlas.site(each)),) * 2 for key, each in self.day.stations.items()}

    @property
    def lanes(self) -> list[tuple[float, float, float, float, bool]]:
        """Each lane as (x, y, x, y, is one-way). Two lanes that go opposite ways are drawn as one."""
        if not (layout := self.atlas.layout):
            return []
        ways = {(lane.from_, lane.to) for lane in layout.lanes}
        ways |= {(lane.to, lane.from_) for lane in layout.lanes if not lane.one_way}
        drawn = sorted((a, b) for a, b in ways if a < b or (b, a) not in ways)
        return [(*layout.nodes[a], *layout.nodes[b], (b, a) not in ways) for a, b in drawn]

    def sites(self, tasks: Collection[ScheduleTask], finishes: Mapping[str, float]) -> list[Site]:
        """Returns the sites to draw: first the named places, and then these tasks."""
        drops = {task.delivers: self.ends["task", task.name][0] for task in tasks if task.delivers}
        sites = self._places(tasks)
        for task in tasks:
            point, exit = self.ends["task", task.name]
            site = Site(task.name, *point, True, describe_needs(task.needs), task.release, finishes.get(task.name))
            site.leads_to = exit if exit != point else drops.get(task.name)
            sites.append(site)
        return sites

    def _places(self, tasks: Iterable[ScheduleTask]) -> list[Site]:
        """Returns a site for each point, labelled with all its names, such as a place's and a charger's."""
        names: dict[Point, dict[object, None]] = {}
        for robot in self.day.scenario.robots:
            for place, position in zip(self.atlas.trip(robot), (robot.position, robot.end or robot.position)):
                if place:
                    names.setdefault(self.point(place), {})[position] = None
        bases = {*names}
        for task in tasks:
            for point, position in zip(self.ends["task", task.name], (task.position, task.end)):
                if isinstance(position, str):
                    names.setdefault(point, {})[position] = None
        for key, station in self.day.stations.items():
            names.setdefault(self.ends[key][0], {}).update(dict.fromkeys([station.position, station.name]))
        labels = {point: ", ".join(name for name in each if isinstance(name, str)) for point, each in names.items()}
        return [Site(label, *point, False, is_landmark=point not in bases) for point, label in labels.items()]
