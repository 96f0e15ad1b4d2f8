"""The simulator's steps for a single real robot, as `Agent` calls them. The tables hold one episode."""

from muster.arithmetic import TOLERANCE
from muster.kernels.compiled import entry
from muster.worlds.delivery.events import Timing, after_arriving, after_loading, after_unloading
from muster.worlds.delivery.radio import beliefs, messages, sending
from muster.worlds.delivery.radio.tables import BIDS, Radios
from muster.worlds.delivery.radio.talk_settings import Habits
from muster.worlds.delivery.tables import HOLD, Tables

HEARD = -1  # the sender index under which each incoming message is stored


@entry
def take_reading(tables: Tables, me: int, x: float, y: float, load: float, has_arrived: bool) -> None:
    """Takes a robot's measured position and load, and applies the events that the simulator would have noted."""
    episode, robot = tables.episodes[0], tables.robots[0, me]
    goal, has_unloaded = tables.rows[0, robot.target], robot.load - load > TOLERANCE
    robot.x, robot.y, robot.load = x, y, load
    if robot.target == HOLD:
        return
    if not (has_arrived or (x == goal.x and y == goal.y)):
        robot.present = False
        return
    robot.x, robot.y = goal.x, goal.y
    if not robot.present:
        after_arriving(robot, episode.step)
    elif robot.target < episode.first_task:
        after_loading(robot)
    else:
        robot.last_task = robot.target
        if has_unloaded:
            after_unloading(robot, episode.step)


@entry
def hear(tables: Tables, radios: Radios, habits: Habits, me: int, robot_count: int, site_count: int) -> None:
    """Merges the message that is stored under `HEARD` into the robot's beliefs."""
    episode, mind, peers = tables.episodes[0], radios.minds[0, me], radios.peers[0, me]
    sent_peers, sent_sites = radios.sent_peers[0, 0, HEARD, :robot_count], radios.sent_sites[0, 0, HEARD, :site_count]
    if habits.notes == BIDS:
        messages.take_bids(me, mind, peers, radios.notes[0, me], sent_peers, radios.sent_notes[0, 0, HEARD])
    messages.listen(me, episode.first_task, mind, peers, radios.sites[0, me], sent_peers, sent_sites)


@entry
def sense(tables: Tables, radios: Radios, me: int, row: int, left: float) -> None:
    episode = tables.episodes[0]
    beliefs.sense(radios.minds[0, me], radios.sites[0, me, row], left, episode.step, row >= episode.first_task)


@entry
def read_a_notice(radios: Radios, me: int, row: int, amount: float, posted: int) -> None:
    """Lets the robot learn of a late task from the notice at a depot."""
    if not radios.sites[0, me, row].is_described:
        messages.learn(radios.minds[0, me], radios.sites[0, me, row], amount, posted, True, True)


@entry
def think(tables: Tables, radios: Radios, timing: Timing, habits: Habits, me: int) -> None:
    beliefs.think(tables, radios, timing, habits, 0, me)


@entry
def decide(tables: Tables, radios: Radios, me: int, row: int) -> None:
    beliefs.decide(
        tables.episodes[0], radios.channels[0], radios.minds[0, me], tables.robots[0, me], tables.rows[0], row
    )


@entry
def speak(tables: Tables, radios: Radios, habits: Habits, me: int) -> None:
    sending.speak(tables, radios, habits, 0, me)
