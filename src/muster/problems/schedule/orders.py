"""What the robots have been told, and how much of it they have yet to do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from muster.problems.schedule.day import Day
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules.loads import Amounts, total
from muster.problems.schedule.tracks import Track
from muster.problems.schedule.visits import Call, Entry, Reload, Rest, Visit


@dataclass(frozen=True)
class Orders:
    routes: Mapping[str, Sequence[Entry]]
    homeward: Mapping[str, float]  # the robots that go home at the end of their routes, and from when on
    since: float = 0.0
    keep_to_leave: bool = False  # or else each sets off as soon as it is free, as a plan's `arrive` has it
    teams: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of all planned tasks

    @staticmethod
    def of(plan: SchedulePlan) -> "Orders":
        return Orders(plan.routes, dict.fromkeys(plan.routes, 0.0), plan.now or 0.0, teams=plan.teams())

    def left_to_do(self, day: Day, name: str) -> Iterator[Entry]:
        """The tasks that are open, the breaks that are owed, and the calls that it has neither made nor passed."""
        track, route = day.tracks[name], self.routes.get(name, ())
        assert track.robot
        owed = Counter(
            (Rest.sort, pause.name) for shift in (track.robot, *track.later_shifts) for pause in shift.breaks
        )
        owed.subtract((Rest.sort, pause) for pause in track.breaks)
        made, seen = self._calls_since_its_last_task(track), set()
        begun = (number for number, each in enumerate(route) if isinstance(each, Visit) and each.task in day.work)
        last_begun = max(begun, default=-1)
        for number, entry in enumerate(route):
            if isinstance(entry, Visit):
                is_left = entry.task in day.open and entry.task not in seen
                seen.add(entry.task)
            elif isinstance(entry, Rest):
                is_left = owed[entry.key] > 0 and not self._is_over(track, entry)
                owed[entry.key] -= is_left
            else:
                is_left = number > last_begun and entry.key in day.stations and not self._is_over(track, entry)
                made[entry.key] -= is_left
                is_left = is_left and made[entry.key] < 0
            if is_left:
                yield entry

    def _is_over(self, track: Track, entry: Rest | Call) -> bool:
        """By its planned time: it belongs to an earlier shift, or was history when these orders were given."""
        assert track.robot
        if entry.start is None:
            return False
        if isinstance(entry, Call):
            return entry.start < self.since or (bool(track.duty_before) and entry.start < track.robot.available_from)
        is_taken = entry.name in track.breaks and all(entry.start < each.available_from for each in track.later_shifts)
        return is_taken or (bool(track.earlier_breaks) and entry.start < track.robot.available_from)

    def _calls_since_its_last_task(self, track: Track) -> Counter[tuple[str, str] | None]:
        since = max([self.since, *(work.start for work in track.tasks[-1:])])
        made: Counter[tuple[str, str] | None] = Counter()
        for call in reversed(track.calls):
            if call.start < since:
                break
            made[call.cause.subject] += 1
        return made

    def stock_for(self, day: Day, name: str) -> Amounts:
        """What it loads for its deliveries, until its next depot or the end of its shift."""
        track, shares = day.tracks[name], []
        assert track.robot
        for entry in self.left_to_do(day, name):
            if isinstance(entry, Reload) or any(
                (entry.start or 0) >= each.available_from for each in track.later_shifts
            ):
                break
            if isinstance(entry, Visit):
                team = day.robots_of(self.teams.get(entry.task, [name]))
                shares.append(track.robot.share_of(day.open[entry.task].delivery, team))
        return total(shares)
