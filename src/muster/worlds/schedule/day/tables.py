"""Days as the arrays that the kernel works on.

In an observation, row 0 is hold, row 1 is home, the chargers follow, and then the tasks. Skill 0 is presence, which
every robot has, so that a team size is a need like any other. A *spot* is a numbered position. Each robot has three
(where it is, its start and its end), each charger one, and each task two (its site and its exit).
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

# A spot is a point of the plane or, on a globe, of the unit sphere. On a distance matrix, `label` is its row.
SPOT = records(x="f8", y="f8", z="f8", label="i8")
SPAN = records(begins="f8", ends="f8")
# These are sums over the tasks that have come in so far, from which the units are derived.
SEEN = {
    "seen": "f8",
    "seen_duration": "f8",
    "seen_length": "f8",
    "seen_prizes": "f8",
    "seen_prized": "f8",  # the number of tasks that have a prize
    "seen_arrivals": "f8",  # the number of tasks that came in after the day began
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
    radius="f8",  # the radius of the globe, or 0 on a plane
    has_matrix="?",
    limit="f8",
    **{f"{name}_weight": "f8" for name in WEIGHTS},
    undone_price="f8",  # the reward's price of a required task that has yet to begin: a typical prize or cost
    began="f8",
    now="f8",
    cost="f8",
    charged="f8",  # the part of the cost that rewards have already charged
    chooser="i8",  # the robot that has to decide, or `NONE`
    urgent="i8",  # the task whose team has waited too long, or `NONE`
    changes="i8",  # the number of changes of target so far
    has_news="?",  # whether a robot has just gone out or come back
    is_live="?",  # whether it mirrors a real day, in which robots are asked but the simulator does not play on
    is_set_up="?",
    is_rewarded="?",  # whether rewards have begun, which they do with the first choice
    is_winding_up="?",  # whether the work is over and the robots are going home
    is_over="?",
    # The following four fields are the units of the features.
    time="f8",  # a "typical task": the mean of a typical duration and a typical trip's time
    length="f8",  # the length of a typical trip
    value="f8",  # the typical value of a task
    pace="f8",  # the fleet's mean time per unit of distance
    **SEEN,
)
# The event rules remember these fields of a robot. A dispatcher has to carry them from one input line to the next.
MEMORY = {
    "asks": "i8",  # the number of times that it was asked at the time `asked_at`
    "asked_at": "f8",
    "chosen_at": "f8",
    "chosen_way": "f8",  # the distance to its target when it chose that
    "chosen_changes": "i8",  # the episode's `changes` when it chose its target
    "turns": "i8",  # its changes of target since it last worked
    "is_homeward": "?",  # whether it has been sent home for the rest of its shift
}
ROBOT = records(
    spot="i8",  # its own spot, which moves with it
    start="i8",
    end="i8",  # the spot of its end, or `NONE`
    pace="f8",  # its time per unit of distance
    kind="i8",
    full="f8",  # its battery's capacity, or infinity without a battery
    reserve="f8",
    per_distance="f8",
    per_carrying="f8",
    per_work="f8",
    shift="i8",
    outage="i8",  # the index of its present outage, or of its next one
    is_out="?",
    target="i8",  # the row that it aims at
    is_busy="?",  # whether it works, or is plugged in, at its target
    leaves="f8",  # the earliest time at which it may move
    since="f8",  # when it last moved or finished something, or when it plugged in
    unplugs_at="f8",  # when it has been told to leave its charger, or infinity
    charge="f8",
    has_moved="?",  # whether it has moved since the log last gave its position
    is_moving="?",
    is_freed="?",  # whether it has just been left with nothing to do
    must_work="?",  # whether it has to take a required task or charge, because the whole fleet is idle
    asked="i8",
    **MEMORY,
    is_used="?",
    travelled="f8",
    worked="f8",  # its time on tasks, less the part that `travelled` accounts for
    left_at="f8",  # when its duty in this shift began, or infinity before that
    duty="f8",  # its time on duty in earlier shifts
)
TASK = records(
    site="i8",  # the spot where it begins
    exit="i8",  # the spot where it ends, which differs from `site` for a carry
    duration="f8",  # its estimated duration
    takes="f8",  # its true duration
    known_at="f8",
    release="f8",
    opens="f8",
    closes="f8",  # its latest start
    due="f8",
    weight="f8",
    prize="f8",  # its prize, or infinity if it is required
    state="i8",
    is_new="?",  # whether it has just come in, or has just opened again
    is_seen="?",  # whether it has been counted in the units
    start="f8",
    supplied="f8",  # the sum of all its team's skills
    waited="f8",  # the total time that its team has waited
    follows="?",  # whether it comes after another task
    members="i8",  # the number of robots that aim at it
    is_complete="?",  # whether its members meet its needs
    ready="f8",  # when its members will all be there
    formed_at="f8",  # when it got its first member
)
CHARGER = records(spot="i8", duration="f8", pace="f8", plugs="i8")  # `pace` is the time per charge, or 0 for a swap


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
    is_open_to: Array  # [B, N, C] whether each robot may use each charger
    windows: Array  # [B, T, W] the time windows of the tasks that have several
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
    """Returns empty tables, in which the spots are numbered and every time span lies at infinity."""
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


# These are the events in the log, and the record of one entry.
STARTED, FINISHED, PLUGGED_IN, UNPLUGGED, OUT, BACK, AT, ADDED, CLOSED, ON_DUTY = range(10)
ENTRY = records(time="f8", x="f8", y="f8", z="f8", label="i8", event="i8", robot="i8", subject="i8")
# A prospect says where and when a robot is likely to be free. The time is infinite if nobody knows.
PROSPECT = records(free_at="f8", spot="i8", charge="f8", is_bound="?")
# An option is a task that the deciding robot may join, with what would follow if it did.
OPTION = records(
    task="i8",
    way="f8",
    arrival="f8",
    start="f8",
    gap="f8",  # the skills that the team lacks without the robot
    brings="f8",  # the part of that gap that the robot closes
    helpers="f8",  # the number of other robots that would still have to come
    diverted="f8",  # the number of helpers that aim at another incomplete team
    helpers_way="f8",
    helpers_time="f8",  # the helpers' total time from when they are free until the start
    share="f8",  # the robot's share of the task's worth, less its own costs
    rivals="f8",  # the number of robots that could take its place
    rival_arrival="f8",
    rival_way="f8",  # the shortest way there of a rival that is not bound to a team
)


class Timing(Struct):
    """A `Cadence` as the kernels read it. Where an interval is 0, one in typical tasks applies."""

    every_step: bool
    is_gated: bool
    patience: float
    gate_interval: float
    gate_trips: float
    follows_orders: bool  # whether the robots get their targets from outside, so that none is asked


class DayEpisode(Struct):
    """The tables as one struct, with working space. The kernels act on the episode that `index` selects."""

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
    lacks: Array  # [skills] what the team under consideration still lacks
    pressures: Array  # [skills]
    is_recruited: Array  # [N]
    log: Array  # the log's entries, or an empty array if no log is kept
    index: int = 0
    logged: int = 0  # the number of entries in the log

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
    """Returns the task of a row, or `NONE` if the row is no task."""
    return row - first_task_row(day) if row >= first_task_row(day) else NONE


@inner
def is_charger(day: DayEpisode, row: int) -> bool:
    return FIRST_CHARGER <= row < first_task_row(day)


@inner
def shift_of(day: DayEpisode, slot: int) -> Record:
    return day.shifts[day.index, slot, robot_at(day, slot).shift]


@inner
def note(day: DayEpisode, time: float, event: int, slot: int, subject: int) -> None:
    """Adds an entry to the log, if one is kept."""
    if day.logged < len(day.log):
        entry, spot = day.log[day.logged], day.spots[day.index, robot_at(day, max(slot, 0)).spot]
        entry.time = time
        entry.event = event
        entry.robot = slot
        entry.subject = subject
        entry.x, entry.y, entry.z, entry.label = spot.x, spot.y, spot.z, spot.label
        day.logged += 1
