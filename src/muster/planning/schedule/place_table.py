"""The places that a plan may visit, by number, and the distances between them."""

import numpy as np

from muster.arithmetic import EARTH_RADIUS, ROUNDING, Array
from muster.planning.schedule.instance import Units
from muster.planning.schedule.roads import Roads
from muster.planning.schedule.roster import Roster
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.mistyped_places import on_unit_sphere
from muster.problems.schedule.travel import Place

MOST_TABLED_PLACES = 1500  # the most places for which straight-line distances are put in a table
MOST_PLACES_IN_CACHE = 600  # the most places on a plane for which kernels read that table
SAMPLED_PLACES = 200
# With more than `FEW_PLACES` places, a short cut counts only if it saves this share of a typical step, because road
# distances are rounded.
FEW_PLACES, WORTHWHILE_SHORT_CUT = 50, 0.5
NEAREST_NEIGHBOURS = 4  # how many nearest neighbours of a place define a typical step
NO_TABLE = np.zeros((0, 0, 0))
NO_WAY_FACTOR = 10  # the length that stands for a leg with no way, as a multiple of the longest real leg


class PlaceTable:
    def __init__(self, roster: Roster) -> None:
        atlas, states = roster.past.atlas, roster.states
        self._places = places = Geography(atlas, (state.robot for state in roster.shifts))
        self.sites = np.array([places.add(atlas.site(task)) for task in roster.tasks], int)
        self.exits = np.array([places.add(atlas.exit(task)) for task in roster.tasks], int)
        # A robot that has to get some task is given no way straight to its end.
        self._is_bound = np.array([state in roster.bound_to_work for state in states])
        self.starts = np.array([places.add(state.place, apart) for state, apart in zip(states, self._is_bound)])
        # An open route ends at a place that is no distance from any other.
        self._anywhere = [places.add(Place("", None), apart=True)] if any(not each.end for each in states) else []
        self.ends = np.array([places.add(state.end) if state.end else self._anywhere[0] for state in states])
        self.stations = np.array([places.add(atlas.site(station)) for station in roster.stations], int)
        profiles = [places.ways.index(atlas.ways_of(state.robot)) for state in roster.shifts]
        self.profiles = np.array(profiles + profiles[:1] * len(roster.units))
        self.paces = np.array([1 / state.robot.speed for state in states])
        self.has_matrix = not all(ways.is_straight for ways in places.ways)
        self._is_known_to_be_metric = all(ways.is_metric for ways in places.ways)
        self.no_way = np.inf
        self.roads = self._tabled() if self.has_matrix or len(places.places) <= MOST_TABLED_PLACES else self._straight()

    def _straight(self) -> Roads:
        if self._is_flat:
            return Roads(NO_TABLE, NO_TABLE, NO_TABLE, self._points_in_space(), 0.0, np.inf, reads_table=False)
        points = on_unit_sphere(self._places.coordinates())
        return Roads(NO_TABLE, NO_TABLE, NO_TABLE, points, EARTH_RADIUS, np.inf, reads_table=False)

    @property
    def _is_flat(self) -> bool:
        return not self.has_matrix and self._places.atlas.scenario.coordinates == "xy"

    def _points_in_space(self) -> Array:
        points = self._places.coordinates()
        return np.ascontiguousarray(np.c_[points, np.zeros(len(points))])

    def _tabled(self) -> Roads:
        tables = np.stack([ways.lengths(self._places.places) for ways in self._places.ways])
        tables[:, self._anywhere], tables[:, :, self._anywhere] = 0, 0
        tables[:, self.starts[self._is_bound], self.ends[self._is_bound]] = np.inf
        if self.has_matrix and any(self._lacks_a_way(table, self.profiles == n) for n, table in enumerate(tables)):
            self.no_way = float(NO_WAY_FACTOR * tables.max(where=tables < np.inf, initial=0) + 1)
        timed = self._timed(tables)
        # Where all legs have a way, what is still unknown is no leg at all, such as from one robot's end to another's.
        tables[np.isinf(tables)] = self.no_way if self.no_way < np.inf else 0
        transposed = tables.mT.copy() if self.has_matrix else tables
        reads_table = not self._is_flat or tables.shape[1] <= MOST_PLACES_IN_CACHE
        return Roads(tables, transposed, timed, self._points_in_space(), 0.0, self.no_way, reads_table)

    def _timed(self, lengths: Array) -> Array:
        """Returns the tables of timed lengths, or `NO_TABLE` if there are none.

        They are scaled to match the true lengths and the paces are scaled inversely, so that a length times a pace is a
        fair estimate of a time.
        """
        given = [ways.timed_lengths(self._places.places) for ways in self._places.ways]
        if all(each is None for each in given):
            return NO_TABLE
        timed = np.stack([own if each is None else each for own, each in zip(lengths, given)])
        for profile, (own, times) in enumerate(zip(lengths, timed)):
            has_a_way = (own > 0) & (own < np.inf)
            scale = float(times.sum(where=has_a_way) / (own.sum(where=has_a_way) or 1)) or 1.0
            times /= scale
            times[own == 0] = 0
            times[own == np.inf] = self.no_way if self.no_way < np.inf else 0
            self.paces[self.profiles == profile] *= scale
        return timed

    def _lacks_a_way(self, table: Array, users: Array) -> bool:
        blocked, starts, ends = np.isinf(table), self.starts[users], self.ends[users]
        legs = (
            np.ix_(starts, self.sites),
            np.ix_(self.exits, np.r_[self.sites, ends]),
            (starts, ends),
            np.ix_(self.stations, np.r_[self.sites, self.stations, ends]),
            np.ix_(np.r_[self.exits, starts], self.stations),
            (self.sites, self.exits),
        )
        return bool(users.any()) and any(blocked[each].any() for each in legs)

    def is_metric(self, durations: Array, paces: Array) -> bool:
        """Whether the triangle inequality is known to hold.

        A large matrix is not checked, and counts as not metric. A task that ends elsewhere can also break it, by moving
        its team faster than they travel.
        """
        is_doubtful = len(self._places.places) > SAMPLED_PLACES or len(self.roads.timed)
        if (is_doubtful and not self._is_known_to_be_metric) or self.no_way < np.inf:
            return False
        return not self.has_short_cuts(durations, paces, 0.0)

    def has_short_cuts(self, durations: Array, paces: Array, step: float) -> bool:
        """Whether, in a sample, the way between two places is shorter or faster by some task."""
        carries = self.roads.between(np.unique(self.profiles)[:, None], self.sites, self.exits)
        if self.no_way < np.inf or (carries * paces.max() > durations).any():
            return True
        if self._is_known_to_be_metric:
            return False
        if (self.sites != self.exits).any():  # a matrix need not have the legs that a carry's detour is measured by
            return True
        saving = WORTHWHILE_SHORT_CUT * step if len(self._places.places) > FEW_PLACES else 0.0
        origins = _sample(np.unique(np.r_[self.starts, self.exits]))
        goals = _sample(np.setdiff1d(np.r_[self.sites, self.ends], self._anywhere))
        for table in self.roads.table[np.unique(self.profiles)]:
            direct = table[origins[:, None], goals] * (1 - ROUNDING) - saving
            for site in _sample(np.unique(self.sites)):
                if (table[origins, site, None] + table[site, goals] < direct).any():
                    return True
        return False

    def units(self, durations: Array, paces: Array) -> Units:
        """Estimates the typical sizes from a sample of distances. Outliers only mean "no way", and are ignored."""
        places = np.unique(np.r_[self.sites, self.starts])
        samples = [
            self.roads.between(profile, _sample(places)[:, None], places) for profile in np.unique(self.profiles)
        ]
        sample = np.minimum.reduce(samples)
        sample[sample >= self.no_way] = np.inf
        nearest, duration = np.sort(np.where(sample > 0, sample, np.inf))[:, :NEAREST_NEIGHBOURS], durations.mean()
        if not np.isfinite(nearest).any():
            return Units(float(duration) / 2 or 1.0, 1.0, 1.0, float(paces.min()))
        # Among places that are spread evenly, none is further off than this.
        furthest = 4 * np.sqrt(len(places)) * np.quantile(nearest[np.isfinite(nearest[:, 0]), 0], 0.5, method="lower")
        pace = float(1 / np.mean(1 / paces))
        trip = sample[sample <= furthest].mean()
        return Units((duration + trip * pace) / 2, nearest[nearest <= furthest].mean(), trip, pace)


def _sample(places: Array) -> Array:
    """Returns at most `SAMPLED_PLACES` of the places, evenly spaced."""
    return places[:: -(-len(places) // SAMPLED_PLACES)]
