"""Random changes to a list of meetings. Each begins at some place, and leaves all before it alone."""

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import inner, randint, signed, uniform
from muster.planning.delivery.agenda import (
    FIRST_SEAT,
    IF_EMPTY,
    SIZE,
    TASK,
    Agenda,
    cancel,
    fill_of,
    member,
    put_member,
    seat_of,
    shift,
    swap_seats,
)
from muster.planning.delivery.legs import DeliveryState
from muster.planning.delivery.teams import Workspace, random_fill, recruit, repair_team
from muster.planning.delivery.tuning import Tuning

REORDER, REPLACE, INVITE, DISMISS, REFILL, EXCHANGE, CALL, CALL_OFF, SWAP_TASKS, BRING_FORWARD = range(10)
FAR_CHANCE = 0.15  # the chance that `later_place` draws from the whole rest of the list


@inner
def change(
    workspace: Workspace, agenda: Agenda, place: int, kind: int, tuning: Tuning, end_state: DeliveryState
) -> bool:
    """Makes one change of the given kind, and returns False if nothing legal comes of it.

    `end_state` is how the day ends without the change.
    """
    stream = workspace.stream
    if kind == CALL or place >= agenda.length[0]:
        return _add_meeting(workspace, agenda, min(place, agenda.length[0]), end_state)
    meeting, later = agenda.meetings[place], later_place(workspace, agenda, place, tuning)
    seat = randint(stream, 0, meeting[SIZE] - 1)
    if kind == REORDER:
        origin, goal = (place, later) if uniform(stream) < 0.5 else (later, place)
        shift(agenda, origin, goal)
        return later > place
    if kind == REFILL:
        before = fill_of(meeting, seat)
        put_member(meeting, seat, member(meeting, seat), random_fill(stream))
        return fill_of(meeting, seat) != before
    if kind == CALL_OFF:
        cancel(agenda, place)
        return True
    if kind == EXCHANGE:
        return _exchange(workspace, agenda, (place, later), member(meeting, seat), uniform(stream) < tuning.twin_chance)
    if kind == SWAP_TASKS:
        return _swap_tasks(workspace, agenda, place, later)
    if kind == BRING_FORWARD:
        return _bring_forward(agenda, place, agenda.meetings[later, TASK])
    return _change_team(workspace, meeting, seat, kind)


@inner
def later_place(workspace: Workspace, agenda: Agenda, place: int, tuning: Tuning) -> int:
    """Draws a later position in the list, most often that of a meeting at about the same time."""
    last, reach = agenda.length[0] - 1, int(tuning.reach * len(workspace.problem.robots)) + 2
    return randint(
        workspace.stream,
        min(place + 1, last),
        last if uniform(workspace.stream) < FAR_CHANCE else min(place + reach, last),
    )


@inner
def _change_team(workspace: Workspace, meeting: Array, seat: int, kind: int) -> bool:
    """Removes, adds or replaces one member of a meeting."""
    stream, size = workspace.stream, signed(meeting[SIZE])
    if kind == DISMISS:
        swap_seats(meeting, seat, size - 1)
        meeting[SIZE] = size - 1
        return repair_team(workspace, meeting)
    robot = recruit(
        workspace, meeting, workspace.problem.sites[meeting[TASK]].need_bits if uniform(stream) < 0.5 else 0
    )
    if robot < 0:
        return False
    if kind == INVITE and size < workspace.problem.seats:
        seat, meeting[SIZE] = size, size + 1
    put_member(meeting, seat, robot, random_fill(stream))
    swap_seats(meeting, seat, randint(stream, 0, seat))  # `repair_team` prefers earlier seats for covering the needs
    return repair_team(workspace, meeting)


@inner
def _exchange(workspace: Workspace, agenda: Agenda, span: tuple[int, int], robot: int, with_twin: bool) -> bool:
    """Swaps two robots in a span of meetings, or in all the rest of the list."""
    robots, (first, last) = workspace.problem.robots, span
    other = recruit(workspace, agenda.meetings[first], robots[robot].skill_bits if with_twin else 0)
    for _ in range(3 if with_twin else 0):
        if other >= 0 and robots[other].species != robots[robot].species:
            other = recruit(workspace, agenda.meetings[first], robots[robot].skill_bits)
    if other < 0:
        return False
    are_twins = robots[other].species == robots[robot].species
    for place in range(first, agenda.length[0] if are_twins and uniform(workspace.stream) < 0.6 else last + 1):
        meeting = agenda.meetings[place]
        one, two = seat_of(meeting, robot), seat_of(meeting, other)
        if (one < 0) != (two < 0):
            put_member(meeting, max(one, two), other if two < 0 else robot, fill_of(meeting, max(one, two)))
            if not (are_twins or repair_team(workspace, meeting)):
                return False
    return True


@inner
def _add_meeting(workspace: Workspace, agenda: Agenda, place: int, end_state: DeliveryState) -> bool:
    """Inserts a meeting, most likely for a task that ends up unfinished. Its team is new, or one that has just met."""
    stream, tasks, count = workspace.stream, len(workspace.problem.tasks), agenda.length[0]
    day, task = (
        end_state if end_state.totals[0].unfinished and uniform(stream) < 0.7 else workspace.day,
        randint(stream, 0, tasks - 1),
    )
    if count == len(agenda.meetings) or not day.totals[0].unfinished:
        return False
    for _ in range(tasks):
        if day.sites[task].left <= TOLERANCE:
            task = (task + 1) % tasks
    meeting, model = agenda.meetings[count], place - randint(stream, 1, len(workspace.problem.robots))
    meeting[SIZE] = 0
    if model >= 0 and uniform(stream) < 0.6:
        for column in range(FIRST_SEAT + 2 * agenda.meetings[model, SIZE]):
            meeting[column] = agenda.meetings[model, column]
        for seat in range(meeting[SIZE]):
            put_member(meeting, seat, member(meeting, seat), IF_EMPTY if uniform(stream) < 0.5 else random_fill(stream))
    if not meeting[SIZE] or day.sites[meeting[TASK]].left <= TOLERANCE or uniform(stream) < 0.5:
        meeting[TASK] = task
    agenda.length[0] += 1
    shift(agenda, count, place)
    return repair_team(workspace, agenda.meetings[place])


@inner
def _swap_tasks(workspace: Workspace, agenda: Agenda, first: int, second: int) -> bool:
    """Swaps the tasks of two meetings, or of all meetings from `first` on that have one of those two tasks."""
    one, two = agenda.meetings[first, TASK], agenda.meetings[second, TASK]
    everywhere = uniform(workspace.stream) < 0.6
    for place in range(first, agenda.length[0] if everywhere else second + 1):
        meeting = agenda.meetings[place]
        if meeting[TASK] in (one, two) and (everywhere or place in (first, second)):
            meeting[TASK] = two if meeting[TASK] == one else one
            if not repair_team(workspace, meeting):
                return False
    return one != two


@inner
def _bring_forward(agenda: Agenda, place: int, task: int) -> bool:
    """Moves all later meetings of a task up to `place`."""
    moved = False
    for origin in range(place, agenda.length[0]):
        if agenda.meetings[origin, TASK] == task:
            shift(agenda, origin, place)
            place, moved = place + 1, moved or origin > place
    return moved
