"""An annealing run, as Python drives it."""

from dataclasses import dataclass, replace

import numpy as np

from muster.arithmetic import Array
from muster.kernels.apart import link
from muster.planning.chains import Stretch
from muster.planning.schedule import pricing, traits
from muster.planning.schedule.commitments import commit
from muster.planning.schedule.costs import Tally
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.search.annealing import ANNEAL, FILL, SQUEEZE_IN, SUPPLY, TOP_UP, TRY, work
from muster.planning.schedule.search.insertion import recreate
from muster.planning.schedule.search.iteration import Annealing
from muster.planning.schedule.search.neighbours import Neighbours
from muster.planning.schedule.search.ruin import Ruin
from muster.planning.schedule.search.settling import keeps_commitments
from muster.planning.schedule.search.teams import Teams
from muster.planning.schedule.search.trial import Region, Trial
from muster.planning.schedule.search.tuning import Tuning
from muster.planning.score import Score

# Where travel costs nothing, a typical leg still weighs this share of a typical cost, to give the search a slope.
GUIDING_TRAVEL = 0.1
# While the cost is held, a typical leg weighs only this share, so that travel merely breaks ties.
TIE_BREAKING_TRAVEL = 1e-6
# Prizes set the temperature in full once this share of the tasks is left out.
CONTESTED_SHARE = 0.1
NO_ITERATIONS = Stretch(0, 0, 0.0, 0.0)


@dataclass(frozen=True)
class Steering:
    """The settings that define a chain's energy: the cost, plus the terms that only guide the search."""

    tuning: Tuning
    of_makespan: MakespanTuning
    holds_cost: bool = False  # whether the cost is as low as it gets, so that only ties are left to break

    def heated(self, heat: float) -> "Steering":
        """Returns a copy whose first temperature, discount and route bonus are multiplied by `heat`."""
        tuning = self.tuning.but(
            first_temperature=max(heat * self.tuning.first_temperature, self.tuning.last_temperature),
            discount=heat * self.tuning.discount,
            route_bonus=heat * self.tuning.route_bonus,
        )
        return replace(self, tuning=tuning)

    def holding_cost(self) -> "Steering":
        """Returns a copy for a search that lowers the travel without raising the cost."""
        tuning = self.tuning.but(critical_chance=0.0, discount=0.0, route_bonus=0.0)
        return Steering(tuning, self.of_makespan, holds_cost=True)

    def prices(self, problem: Problem) -> pricing.Prices:
        guiding = 0.0 if traits.has_smooth_cost(problem) else GUIDING_TRAVEL
        share = TIE_BREAKING_TRAVEL if self.holds_cost else guiding
        travel = share * problem.typical_cost / problem.instance.units.step
        return pricing.Prices.of(problem, self.of_makespan, not self.holds_cost, travel)

    def scale(self, problem: Problem, routes: Routes) -> float:
        """Returns a typical change in the energy of plans like this one, which is the unit of the temperature."""
        if self.holds_cost:
            return TIE_BREAKING_TRAVEL * problem.typical_cost
        left_out = np.mean(~routes.is_planned & traits.is_optional(problem))
        prize = traits.typical_prize(problem) * min(left_out / CONTESTED_SHARE, 1)
        legs = routes.visits["length"][routes.instance.tasks["first_seat"][routes.is_planned]]
        leg = traits.price_of_travel(problem) * np.median(legs) if len(legs) else 0.0
        return float(max(problem.typical_cost, self.tuning.prize_heat * prize, self.tuning.leg_heat * leg))


def link_commitments(trial: Trial, teams: Teams) -> None:
    """Links the kernels for commitments. Only problems that have any wait for this code to be compiled."""
    link(commit, trial.commitments, 0, teams.offers[0], 0.0, 0.0, 0.0)
    link(keeps_commitments, trial.timing, True)
    trial.supplies.link()


class Chain:
    """One annealing run. It also inserts given tasks into its plan on request."""

    def __init__(
        self,
        problem: Problem,
        routes: Routes,
        steering: Steering,
        stream: Array,
        scale: float = 1.0,
        neighbours: Neighbours | None = None,
        region: Region | None = None,
    ) -> None:
        """Copies the routes, whose times must be up to date. The chain advances the `stream` in place."""
        instance, tuning = problem.instance, steering.tuning
        neighbours = neighbours or Neighbours.of(instance, tuning.by_window)
        region = region or Region.whole(instance)
        self.problem, self.mode, self._is_linked = problem, ANNEAL, False
        self.trial = Trial.of(routes.copy(instance), steering.prices(problem), neighbours, region, tuning, stream)
        self.run = Annealing(
            trial=self.trial,
            teams=Teams.of(problem),
            ruin=Ruin.of(problem),
            current=routes.copy(instance),
            best=routes.copy(instance),
            trial_tally=Tally(),
            current_tally=Tally(),
            best_tally=Tally(),
            absences=np.zeros(instance.task_count),
            scale=scale,
            same_cost=problem.same_cost,
        )
        self.take_stock()

    def take_stock(self) -> None:
        """Adds the current and the best plan up anew."""
        work(self.run, ANNEAL, NO_ITERATIONS)

    def advance(self, stretch: Stretch) -> None:
        self._work(self.mode, stretch)

    def _work(self, mode: int, stretch: Stretch = NO_ITERATIONS) -> bool:
        if not self._is_linked:
            link(recreate, self.trial, self.run.teams, 0.0, 0)
            if self.problem.has_commitments:
                link_commitments(self.trial, self.run.teams)
            self._is_linked = True
        return work(self.run, mode, stretch)

    def score(self) -> Score:
        return self.run.best_tally.score(self.problem)

    def current_score(self) -> Score:
        return self.run.current_tally.score(self.problem)

    def fill(self, tasks: Array) -> bool:
        """Inserts those of the tasks that fit, in this order. Says whether the last one does."""
        self.trial.waiting.fill(tasks[::-1])
        return self._work(FILL)

    def supply(self) -> bool:
        """Chooses the calls of all routes anew. Says whether that gives a legal plan."""
        return self._work(SUPPLY)

    def squeeze_in(self, task: int) -> bool:
        """Clears a random team and time for a task, and says whether it then fits.

        The tasks that were in its way go elsewhere, if they can.
        """
        self.trial.waiting.fill(np.array([task]))
        return self._work(SQUEEZE_IN)

    def top_up(self, task: int) -> Score | None:
        """Inserts a task if that pays. Returns the score with the task, or None if it does not fit."""
        self.trial.waiting.fill(np.array([task]))
        fits = self._work(TOP_UP)
        return self.run.trial_tally.score(self.problem) if fits else None

    def has_room_for(self, task: int) -> bool:
        """Says whether a task fits, and leaves the plan as it is."""
        self.trial.waiting.fill(np.array([task]))
        return self._work(TRY)

    def go_on_from(self, routes: Routes) -> None:
        """Makes these routes the current plan. The chain keeps its best plan."""
        for own in (self.run.current, self.trial.routes):
            own.stops[:] = routes.stops
            own.visits[:] = routes.visits
            own.robots[:] = routes.robots
            own.calls[:] = routes.calls
            own.is_summed[:] = 0
        unsaved = self.run.current.touched
        unsaved.stops.fill(np.arange(len(routes.stops)))
        unsaved.robots.fill(np.arange(len(routes.robots)))
