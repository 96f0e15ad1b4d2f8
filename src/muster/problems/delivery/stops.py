"""A delivery plan as people read it: each robot's stops."""

from collections.abc import Sequence
from dataclasses import dataclass

from muster.problems.delivery.checker import Replay
from muster.problems.delivery.scenario import DeliveryPlan, DeliveryScenario, Stop


@dataclass
class _Stay:
    place: str
    arrive: int
    depart: int
    start: int | None = None
    loaded: float = 0.0
    unloaded: float = 0.0
    is_over: bool = False


def played(scenario: DeliveryScenario, decisions: Sequence[tuple[int, str, str | None]]) -> DeliveryPlan:
    """Replays the decisions, and returns them as a plan with its stops and metrics.

    A robot's last stop ends when it no longer has that target.
    """
    replay = Replay(scenario, DeliveryPlan(decisions=tuple(decisions)))
    stays: dict[str, list[_Stay]] = {name: [] for name in replay.carriers}
    while not replay.over:
        step = replay.step
        replay.take_choices()
        aiming = [(each, each.position, each.load, each.target) for each in replay.carriers.values() if each.target]
        replay.play_step()
        for carrier, position, load, target in aiming:
            own, has_moved = stays[carrier.robot.name], carrier.position != position
            if own and not own[-1].is_over and (has_moved or own[-1].place != target.name):
                own[-1].depart, own[-1].is_over = step, True
            if carrier.position == target.position:
                if not own or own[-1].is_over:
                    own.append(_Stay(target.name, step + 1 if has_moved else step, step + 1))
                _add_step(own[-1], step, carrier.load - load)
    stops = {name: tuple(_as_stop(stay) for stay in own) for name, own in stays.items()}
    return DeliveryPlan(decisions=tuple(decisions), stops=stops, **replay.metrics())


def _add_step(stay: _Stay, step: int, gain: float) -> None:
    stay.depart, stay.loaded, stay.unloaded = step + 1, stay.loaded + max(gain, 0), stay.unloaded + max(-gain, 0)
    if gain and stay.start is None:
        stay.start = step


def _as_stop(stay: _Stay) -> Stop:
    amounts = {name: float(f"{getattr(stay, name):.12g}") for name in ("loaded", "unloaded")}
    return Stop(place=stay.place, arrive=stay.arrive, start=stay.start, depart=stay.depart, **amounts)
