"""The places that a plan may visit, by number, and the distances between them."""

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array
from muster.planning.problem import Units
from muster.planning.roads import Roads
from muster.planning.roster import Roster
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.strays import on_unit_sphere

MOST_TABLED_PLACES = 1500
SAMPLED_PLACES = 200
NEAR_ONES = 4
NO_WAY_FACTOR = 10  # times the longest leg that there is


class Survey:
    def __init__(self, roster: Roster) -> None:
        atlas, outsets = roster.past.atlas, roster.outsets
        self._places = places = Geography(atlas)
        self.sites = np.array([places.add(atlas.site(task)) for task in roster.tasks], int)
        self.exits = np.array([places.add(atlas.exit(task)) for task in roster.tasks], int)
        self.starts = np.array([places.add(outset.place) for outset in outsets])
        # An open route ends at a place that is no distance from any other.
        self._anywhere = [places.add(Place("", None), apart=True)] if any(not each.end for each in outsets) else []
        self.ends = np.array([places.add(outset.end) if outset.end else self._anywhere[0] for outset in outsets])
        self.profiles = np.array([places.profiles.index(outset.robot.profile) for outset in outsets])
        self.has_matrix = any(profile in atlas.matrices for profile in places.profiles)
        self.no_way = np.inf
        self.roads = self._tabled() if self.has_matrix or len(places.places) <= MOST_TABLED_PLACES else self._straight()

    def _straight(self) -> Roads:
        no_table, points = np.zeros((0, 0, 0)), self._places.coordinates()
        if self._places.atlas.scenario.coordinates == "xy":
            return Roads(no_table, no_table, np.c_[points, np.zeros(len(points))], 0.0)
        return Roads(no_table, no_table, on_unit_sphere(points), EARTH_RADIUS)

    def _tabled(self) -> Roads:
        tables = np.stack([self._places.distances(profile) for profile in self._places.profiles])
        tables[:, self._anywhere], tables[:, :, self._anywhere] = 0, 0
        if self.has_matrix and any(self._lacks_a_way(table, self.profiles == n) for n, table in enumerate(tables)):
            self.no_way = float(NO_WAY_FACTOR * tables.max(where=tables < np.inf, initial=0) + 1)
        # Where all legs have a way, what is still unknown is no leg at all, such as from one robot's end to another's.
        tables[np.isinf(tables)] = self.no_way if self.no_way < np.inf else 0
        return Roads(tables, tables.mT.copy() if self.has_matrix else tables, np.zeros((0, 3)), 0.0)

    def _lacks_a_way(self, table: Array, users: Array) -> bool:
        blocked, starts, ends = np.isinf(table), self.starts[users], self.ends[users]
        legs = (
            np.ix_(starts, self.sites),
            np.ix_(self.exits, np.r_[self.sites, ends]),
            (starts, ends),
            (self.sites, self.exits),
        )
        return bool(users.any()) and any(blocked[each].any() for each in legs)

    def is_metric(self, durations: Array, paces: Array) -> bool:
        """A matrix may hide short cuts, and a task that ends elsewhere may move its team faster than they travel."""
        return not self.has_matrix and bool(
            (self.roads.between(0, self.sites, self.exits) * paces.max() <= durations).all()
        )

    def units(self, durations: Array, paces: Array) -> Units:
        """From a sample of the distances. Those far beyond the rest only mean "no way", and have no say."""
        places = np.unique(np.r_[self.sites, self.starts])
        sample = self.roads.between(self.profiles[0], places[:: -(-len(places) // SAMPLED_PLACES), None], places)
        sample[sample >= self.no_way] = np.inf
        nearest, duration = np.sort(np.where(sample > 0, sample, np.inf))[:, :NEAR_ONES], durations.mean()
        if not np.isfinite(nearest).any():
            return Units(float(duration) / 2 or 1.0, 1.0, float(paces.min()))
        # Among places that are spread evenly, none is further off than this.
        furthest = 4 * np.sqrt(len(places)) * np.quantile(nearest[np.isfinite(nearest[:, 0]), 0], 0.5, method="lower")
        pace = float(1 / np.mean(1 / paces))
        time = (duration + sample[sample <= furthest].mean() * pace) / 2
        return Units(float(time), float(nearest[nearest <= furthest].mean()), pace)
