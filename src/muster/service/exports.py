"""The day so far with the plan for the rest, as the files that `muster plan` and `muster close` write."""

import shutil
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory

from muster.dispatch.snapshot import Snapshot
from muster.problems.kinds import SCHEDULE
from muster.problems.reading.journals import JournalFiles
from muster.problems.reading.logs import read_log
from muster.problems.schedule.checker import check
from muster.problems.schedule.day.corrections import Record
from muster.problems.schedule.day.replanning import history_for_replan
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.report.closing import Closing, closing_workbook
from muster.report.outputs import plan_file
from muster.service.desk import Desk

Repair = Callable[[ScheduleScenario, SchedulePlan], SchedulePlan]
NOT_KNOWN, NOT_TAKEN = "it has not come in yet", "no robot has taken it"


class Exports:
    """Makes the downloads. That takes long, so the desk's thread only hands over the data for them."""

    def __init__(self, desk: Desk, log: Path, repair: Repair) -> None:
        self.desk, self.files, self.repair, self.scenario = desk, JournalFiles(log), repair, desk.dispatcher.scenario

    def plan(self, suffix: str) -> str | bytes:
        with TemporaryDirectory() as folder:
            snapshot = self._copy_the_journal(Path(folder)).result()
            log = read_log(self.scenario, Path(folder, self.files.log.name))
        return plan_file(SCHEDULE, self.scenario, self._plan(log, snapshot), suffix)

    def closing(self) -> bytes:
        dispatcher, planned = self.desk.dispatcher, self.desk.calls.planned

        def look() -> Closing:
            reasons = dispatcher.snapshot().unassigned
            return Closing(self.scenario, dispatcher.day, dispatcher.time, dispatcher.diary(), planned, reasons)

        return closing_workbook(self.desk.do(look).result())

    def _copy_the_journal(self, folder: Path) -> Future[Snapshot]:
        def copy() -> Snapshot:
            for path in (path for path in (self.files.log, self.files.orders, self.files.note) if path.exists()):
                shutil.copyfile(path, folder / path.name)
            return self.desk.dispatcher.snapshot()

        return self.desk.do(copy)

    def _plan(self, log: list[Record], snapshot: Snapshot) -> SchedulePlan:
        """Joins the day so far and the routes ahead into one valid plan.

        That may take a repair, since the dispatcher goes by measured speeds, and has paths only to the next stops.
        """
        past = history_for_replan(self.scenario, None, log, snapshot.time)
        routes = {name: (*history, *snapshot.routes.get(name, ())) for name, history in past.history.items()}
        left = (name for name in past.tasks if name not in past.starts and name not in snapshot.teams)
        unassigned = {
            name: snapshot.unassigned.get(name, NOT_TAKEN if past.tasks[name].known_at <= snapshot.time else NOT_KNOWN)
            for name in left
        }
        plan = past.plan.model_copy(update={"routes": routes, "unassigned": unassigned})
        if not check(self.scenario, plan).valid:
            plan = self._repaired(plan)
        labels = {"world": "schedule", "scenario": self.scenario.name, "method": "the dispatcher", "working_day": True}
        plan = plan.model_copy(update=labels | {"former": self._first_plan()})
        times = Timetable(History(self.scenario, plan))
        begun = times.past.starts
        changed = tuple(change for change in times.changed() if change.task not in begun)
        return plan.model_copy(update=times.metrics() | times.fields() | {"changed": changed})

    def _repaired(self, plan: SchedulePlan) -> SchedulePlan:
        """Repairs the plan, without a look at the tasks that have not come in yet."""
        hidden = {name: why for name, why in plan.unassigned.items() if why == NOT_KNOWN}
        known = self.scenario.with_tasks([task for task in self.scenario.tasks if task.name not in hidden])
        repaired = self.repair(known, plan.model_copy(update={"unassigned": {}}))
        return repaired.model_copy(update={"unassigned": repaired.unassigned | hidden, "orders": plan.orders})

    def _first_plan(self) -> Former:
        planned = self.desk.calls.planned
        starts = {name: each.start for name, each in planned.items() if each.start is not None}
        teams = {name: each.robots for name, each in planned.items()}
        return Former(teams=teams, starts=starts, tolerance=self.desk.dispatcher.tolerance)
