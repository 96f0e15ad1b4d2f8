"""The dispatcher as a service needs it: with many senders, an outside clock, and previews of what a line would do."""

import graphlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from muster.dispatch.deciders.outlook import Outlook, Situation, routes_left
from muster.dispatch.dispatcher import DayDispatcher
from muster.dispatch.intake import Intake, Sent
from muster.dispatch.snapshot import Snapshot
from muster.problems.schedule.day.archive import lapsed_tasks
from muster.problems.schedule.day.diary import Diary, diary_of
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.differences import changes_from
from muster.problems.schedule.earliest import Contradiction
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import Change, Former, SchedulePlan
from muster.problems.schedule.timetable import Timetable

COMPARED = ("cost", "travel_dist", "lateness", "overtime")


class Preview(NamedTuple):
    """What some events would change if they were sent."""

    snapshot: Snapshot
    day: DayState
    changes: list[Change]
    differences: dict[str, float]  # the changes in the `COMPARED` metrics; empty if they cannot be computed
    rejected: list[dict[str, Any]]


class ServedDispatcher(DayDispatcher):
    _previewed: tuple[set[str], Outlook] | None = None  # the events of the last preview, and its outlook

    @property
    def is_new(self) -> bool:
        """Whether the day began afresh, and was not resumed from a journal."""
        return not (self._journal and self._journal.note)

    @property
    def tolerance(self) -> float:
        """The time by which a task's start may move before that is reported as a change."""
        return self._carryover.outlook.typical_trip if self._tolerance is None else self._tolerance

    @property
    def undone(self) -> frozenset[str]:
        """The ids of the events that have been undone."""
        return frozenset(self._ledger.corrections.undone)

    def events(self) -> Iterator[Event]:
        """Yields all reported events, including those that have been undone."""
        return (event for event in self._ledger.all_events() if not event.inferred)

    def diary(self, most_filed: int | None = None) -> Diary:
        return diary_of(self.day, self.time, self._ledger.archive.diary(most_filed))

    def count_done(self) -> int:
        filed = self._ledger.archive.count_done(but_for=self.day.tasks)
        return filed + sum(work.is_done for work in self.day.work.values())

    def read_time(self, given: Any, now: float) -> float:
        """Reads the `time` of a line, and refuses one that is absurd."""
        time = self._reader.time(given, "the line", now)
        self._timekeeper.require_plausible(self._carryover.clock, time, "the line")
        return time

    def is_corrected_by(self, time: float) -> bool:
        """Whether a line with this time would set the clock back, or follows a line that has done so."""
        return self._carryover.clock.set_back_from is not None or time < self.time - self._timekeeper.lateness

    def update_at(self, now: float, sent: Sequence[Sent]) -> dict[str, Any]:
        """Gives one answer to the events of several lines. Their times never correct the clock."""
        with self._lock:
            clock = self._carryover.clock._replace(time=max(self.time, now))
            return self._take(Intake(self._ledger, self._context, clock, clock.time), sent, None)

    def preview(self, now: float, sent: Sequence[Sent]) -> Preview:
        """Works out what these events would change, and takes them out of the ledger again."""
        with self._lock:
            clock, last = self._carryover.clock._replace(time=max(self.time, now)), self._carryover.outlook
            before = self._ledger.state_at(clock.time)
            intake = Intake(self._ledger, self._context, clock, clock.time)
            try:
                day = intake.take(sent)
                lapsed = lapsed_tasks(day, clock.time, self.fleet_status.withheld)
                situation = Situation.of(day, clock.time, lapsed, last, told=self.told)
                decision = self._decider.decide(situation._replace(is_a_preview=True))
                snapshot = self._snapshot_of(day, clock.time, decision, lapsed)
            finally:
                self._ledger.remove(reversed(intake.events))
        self._previewed = {event.content for event in intake.events}, decision.outlook
        old, new = last.as_a_plan(), decision.outlook.as_a_plan()
        teams = {task: tuple(team) for task, team in old.teams().items() if task not in day.work}
        former = Former.model_construct(teams=teams, starts=old.starts(), tolerance=self.tolerance)
        then, after = _metrics(before, clock.time, last), _metrics(day, clock.time, decision.outlook)
        differences = {name: after[name] - then[name] for name in COMPARED} if then and after else {}
        changes = changes_from(former, new.teams(), new.starts())
        return Preview(snapshot, day, changes, differences, intake.rejections(sent))

    def _outlook_to_go_on_from(self, outlook: Outlook, events: Sequence[Event]) -> Outlook:
        """Whoever agrees to a preview should get what it showed, so the search starts from that."""
        contents, previewed = self._previewed or (set(), outlook)
        if not (contents and contents <= {event.content for event in events if event.event != "at"}):
            return outlook
        self._previewed = None
        return replace(outlook, routes=previewed.routes, since=previewed.since)


def _metrics(day: DayState, now: float, outlook: Outlook) -> Mapping[str, float]:
    """Returns the metrics of the work that is left, at the scenario's stated speeds."""
    situation = Situation.of(day, now, (), outlook)
    plan = SchedulePlan.model_construct(now=now, routes=routes_left(situation))
    past = History(day.scenario, plan.model_copy(update={"routes": {}}), situation.day, situation.tasks)
    with suppress(graphlib.CycleError, Contradiction):  # the routes may no longer be feasible at this time
        return Timetable(past.with_plan(plan, is_all_ahead=True)).metrics()
    return {}
