"""Days as the arrays that the kernel works on.

In an observation, row 0 is hold, row 1 is home, then come the chargers, and then the tasks. The first skill is being
there, which every robot has.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, records
from muster.kernels.structs import Struct

HOLD, HOME, FIRST_CHARGER = 0, 1, 2
NONE = -1
HIDDEN, OPEN, UNDER_WAY, DONE, LOST, ABSENT = range(6)  # a task's states
NOT_ASKED, ASKED_BY_GATE, DUE = range(3)

# On a globe, a point of the unit sphere. In a matrix, a row.
SPOT = records(x="f8", y="f8", z="f8", label="i8")
SPAN = records(begins="f8", ends="f8")
# What can be known of a day from the tasks that have come in so far.
SEEN = {
    "seen": "f8",
    "seen_duration": "f8",
    "seen_length": "f8",
    "seen_prizes": "f8",
    "seen_prized": "f8",
    "seen_arrivals": "f8",  # after the day began
    "seen_x": "f8",
    "seen_y": "f8",
    "seen_z": "f8",
    "last_arrival": "f8",
}
WEIGHTS = ("makespan", "travel", "lateness", "max_lateness", "robots", "response")
EPISODE = records(
    robots="i8",
    tasks="i8",
    chargers="i8",
    radius="f8",  # of the globe, or 0
    has_matrix="?",
    limit="f8",
    **{f"{name}_weight": "f8" for name in WEIGHTS},
    undone_price="f8",  # in the reward, for a required task that has yet to begin: a typical prize or cost
    began="f8",
    now="f8",
    cost="f8",
    charged="f8",  # the cost, as far as rewards have told of it
    chooser="i8",
    urgent="i8",  # the task whose team has waited too long
    changes="i8",  # of targets and of tasks, so far
    has_news="?",  # a robot has gone out, or come back
    is_live="?",  # it is a real one, in which robots are asked but no time passes
    is_set_up="?",
    is_rewarded="?",  # from the first choice on
    is_winding_up="?",
    is_over="?",
    # Units: the time of a typical task with the trip to it, the length of that trip, and what a task is worth.
    time="f8",
    length="f8",
    value="f8",
    pace="f8",
    **SEEN,
)
# What the rules for deciding remember of a robot. A dispatcher has to carry it from line to line.
MEMORY = {
    "asks": "i8",  # at the time `asked_at`
    "asked_at": "f8",
    "chosen_at": "f8",
    "chosen_way": "f8",  # how far its target was then
    "chosen_changes": "i8",
    "turns": "i8",  # changes of target since it last worked
    "is_homeward": "?",  # for the rest of its shift
}
ROBOT = records(
    spot="i8",  # its own, which moves with it
    start="i8",
    end="i8",  # or NONE
    pace="f8",
    kind="i8",
    full="f8",
    reserve="f8",
    per_distance="f8",
    per_carrying="f8",
    per_work="f8",
    shift="i8",
    outage="i8",  # the next to begin, or the one that it is in
    is_out="?",
    target="i8",  # a row
    is_busy="?",  # at its target: it works, or is plugged in
    leaves="f8",  # it does not move sooner
    since="f8",  # when it last moved or finished something; if it is plugged in, when that began
    unplugs_at="f8",  # if it has been told to
    charge="f8",
    has_moved="?",  # since the log last said where it is
    is_moving="?",
    is_freed="?",  # it has just come to have nothing to do
    must_work="?",
    asked="i8",
    **MEMORY,
    is_used="?",
    travelled="f8",
    worked="f8",  # the time on tasks, less that which `travelled` accounts for
    left_at="f8",  # when its duty began; infinite before
    duty="f8",  # of its earlier shifts
)
TASK = records(
    site="i8",
    exit="i8",
    duration="f8",
    takes="f8",
    known_at="f8",
    release="f8",
    opens="f8",
    closes="f8",  # its latest start
    due="f8",
    weight="f8",
    prize="f8",  # infinite if it is required
    state="i8",
    is_new="?",  # it has just come in, or is open again
    is_seen="?",  # it has gone into the units
    start="f8",
    supplied="f8",  # all of its team's skills, summed
    waited="f8",  # by its team, in all
    follows="?",  # some other task
    members="i8",  # the robots that aim at it
    is_complete="?",  # they meet its needs
    ready="f8",  # when they will all be there
    formed_at="f8",  # since when it has had members
)
CHARGER = records(spot="i8", duration="f8", pace="f8", plugs="i8")  # a swap has the pace 0


class Tables(NamedTuple):
    episodes: Array  # [B]
    robots: Array  # [B, N]
    tasks: Array  # [B, T]
    chargers: Array  # [B, C]
    spots: Array  # [B, 3 N + C + 2 T]
    skills: Array  # [B, N, skills]
    needs: Array  # [B, T, skills]
    gaps: Array  # [B, T, skills] the needs, less what the members have
    skill_weights: Array  # [B, skills] one over a typical robot's level
    flows: Array  # [B, skills] the prizes of the tasks that have come in, by the skills that they need
    is_open_to: Array  # [B, N, C]
    windows: Array  # [B, T, W] of the tasks that have several
    shifts: Array  # [B, N, S]
    outages: Array  # [B, N, O]
    links: Array  # [B, links, 2] (earlier, later), with NONE as padding
    distances: Array  # [B, labels, labels]


class Sizes(NamedTuple):
    robots: int
    tasks: int
    skills: int
    chargers: int = 0
    windows: int = 0
    shifts: int = 1
    outages: int = 0
    links: int = 0
    labels: int = 0

    @staticmethod
    def of(tables: Tables) -> "Sizes":
        spans = (table.shape[2] for table in (tables.windows, tables.shifts, tables.outages))
        robots, tasks = tables.robots.shape[1], tables.tasks.shape[1]
        chargers, links, labels = (table.shape[1] for table in (tables.chargers, tables.links, tables.distances))
        return Sizes(robots, tasks, tables.skills.shape[2], chargers, *spans, links, labels)  # type: ignore[call-arg]


def blank(episodes: int, sizes: Sizes) -> Tables:
    """Its spots are numbered, and every span lies at infinity."""
    robots, tasks, chargers = sizes.robots, sizes.tasks, sizes.chargers

    def spans(*shape: int) -> Array:
        return np.full((episodes, *shape), np.array((np.inf, np.inf), SPAN))

    tables = Tables(
        episodes=np.zeros(episodes, EPISODE),
        robots=np.zeros((episodes, robots), ROBOT),
        tasks=np.zeros((episodes, tasks), TASK),
        chargers=np.zeros((episodes, chargers), CHARGER),
        spots=np.zeros((episodes, 3 * robots + chargers + 2 * tasks), SPOT),
        skills=np.zeros((episodes, robots, sizes.skills)),
        needs=np.zeros((episodes, tasks, sizes.skills)),
        gaps=np.zeros((episodes, tasks, sizes.skills)),
        skill_weights=np.zeros((episodes, sizes.skills)),
        flows=np.zeros((episodes, sizes.skills)),
        is_open_to=np.zeros((episodes, robots, chargers), bool),
        windows=spans(tasks, sizes.windows),
        shifts=spans(robots, sizes.shifts),
        outages=spans(robots, sizes.outages),
        links=np.full((episodes, sizes.links, 2), NONE),
        distances=np.zeros((episodes, sizes.labels, sizes.labels)),
    )
    for number, name in enumerate(("spot", "start", "end")):
        tables.robots[name] = number * robots + np.arange(robots)
    tables.chargers["spot"] = 3 * robots + np.arange(chargers)
    tables.tasks["site"] = 3 * robots + chargers + 2 * np.arange(tasks)
    tables.tasks["exit"] = tables.tasks["site"]
    return tables


STARTED, FINISHED, PLUGGED_IN, UNPLUGGED, OUT, BACK, AT, ADDED, CLOSED, ON_DUTY = range(10)
ENTRY = records(time="f8", x="f8", y="f8", z="f8", label="i8", event="i8", robot="i8", subject="i8")
# Where and when a robot is likely to be free; at infinity, if nobody knows.
PROSPECT = records(free_at="f8", spot="i8", charge="f8", is_bound="?")
# A task that the robot in hand may join, and what would follow.
OPTION = records(
    task="i8",
    way="f8",
    arrival="f8",
    start="f8",
    gap="f8",  # of skills, without it
    brings="f8",
    helpers="f8",  # who would still have to come
    diverted="f8",  # of those, the ones that are on their way elsewhere
    helpers_way="f8",
    helpers_time="f8",  # from when they are free until the start
    share="f8",  # of the task's worth, less its own costs
    rivals="f8",  # robots that could take its place
    rival_arrival="f8",
    rival_way="f8",  # the shortest of those that are idle
)


class Timing(Struct):
    """A `Cadence` as the kernel reads it. An interval that is 0 gives way to one in typical tasks."""

    every_step: bool
    is_gated: bool
    patience: float
    gate_interval: float
    gate_trips: float
    follows_orders: bool  # nobody is asked: the robots are told their targets from outside


class DayEpisode(Struct):
    """The tables, with the episode in hand and working space for it."""

    episodes: Array
    robots: Array
    tasks: Array
    chargers: Array
    spots: Array
    skills: Array
    needs: Array
    gaps: Array
    skill_weights: Array
    flows: Array
    is_open_to: Array
    windows: Array
    shifts: Array
    outages: Array
    links: Array
    distances: Array
    timing: Timing
    prospects: Array  # [N]
    options: Array  # [T + 1]
    lacks: Array  # [skills]
    pressures: Array  # [skills]
    is_recruited: Array  # [N]
    log: Array  # empty, unless one is kept
    index: int = 0
    logged: int = 0

    @staticmethod
    def of(tables: Tables, timing: Timing, keeps_a_log: bool = False) -> "DayEpisode":
        sizes = Sizes.of(tables)
        entries = 16 * (sizes.robots * (2 + sizes.shifts + sizes.outages) + sizes.tasks)
        return DayEpisode(
            **tables._asdict(),
            timing=timing,
            prospects=np.zeros(sizes.robots, PROSPECT),
            options=np.zeros(sizes.tasks + 1, OPTION),
            lacks=np.zeros(sizes.skills),
            pressures=np.zeros(sizes.skills),
            is_recruited=np.zeros(sizes.robots, bool),
            log=np.zeros(entries if keeps_a_log else 0, ENTRY),
        )


@inner
def episode_of(day: DayEpisode) -> Record:
    return day.episodes[np.uint64(day.index)]


@inner
def robot_at(day: DayEpisode, slot: int) -> Record:
    return day.robots[np.uint64(day.index), np.uint64(slot)]


@inner
def task_at(day: DayEpisode, task: int) -> Record:
    return day.tasks[np.uint64(day.index), np.uint64(task)]


@inner
def first_task_row(day: DayEpisode) -> int:
    return FIRST_CHARGER + day.chargers.shape[1]


@inner
def task_of(day: DayEpisode, row: int) -> int:
    """NONE for any other row."""
    return row - first_task_row(day) if row >= first_task_row(day) else NONE


@inner
def is_charger(day: DayEpisode, row: int) -> bool:
    return FIRST_CHARGER <= row < first_task_row(day)


@inner
def shift_of(day: DayEpisode, slot: int) -> Record:
    return day.shifts[day.index, slot, robot_at(day, slot).shift]


@inner
def note(day: DayEpisode, time: float, event: int, slot: int, subject: int) -> None:
    """In the log, if one is kept."""
    if day.logged < len(day.log):
        entry, spot = day.log[day.logged], day.spots[day.index, robot_at(day, max(slot, 0)).spot]
        entry.time = time
        entry.event = event
        entry.robot = slot
        entry.subject = subject
        entry.x, entry.y, entry.z, entry.label = spot.x, spot.y, spot.z, spot.label
        day.logged += 1
