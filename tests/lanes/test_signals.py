"""The signals release nodes while the dispatcher steers. Here robots move at the worst moment for that."""

import random
from itertools import combinations

import pytest
from plants import random_plant

import muster
from muster.dispatch.traffic.signals import Signals


@pytest.mark.parametrize("seed", range(6))
def test_no_node_is_held_twice_and_none_is_taken_back(seed, monkeypatch):
    day, chance = random_plant(seed, rules=["zones", "open"], robots=4, tasks=12), random.Random(seed)
    live, signals = muster.LiveDay(day, iterations=5), Signals({})
    live._decider.signals, adopt, events, held, spoilt = signals, signals.adopt, [], {}, []

    def check():
        holds = {robot.name: signals.guidance(robot.name).holds for robot in day.robots}
        assert all(set(one).isdisjoint(other) for one, other in combinations(holds.values(), 2))
        assert all(holds[name][: len(nodes)] == nodes for name, nodes in held.items())
        held.update(holds)

    def drive():
        for name in (name for name in held if len(held[name]) > 1 and chance.random() < 0.6):
            signals.pass_nodes(name, 1)
            held[name] = held[name][1:]
            events.append({"event": "at", "robot": name, "position": held[name][0]})
        signals.release(lambda _: True)
        check()

    def adopt_late(*arguments):
        if signals.paths and not any(spoilt[-1:]):
            drive()
        spoilt.append(not adopt(*arguments))
        return not spoilt[-1]

    monkeypatch.setattr(signals, "adopt", adopt_late)
    for time in range(0, 1500, 3):
        line, events[:] = [*events], []
        live.update(time, line)
        check()
        for name in held:
            nodes, _, stop = signals.guidance(name)
            if stop and stop.task in live.snapshot().open and nodes == (stop.position,):
                events.append({"event": "finished", "task": stop.task, "robot": name})
        if not live.snapshot().open:
            break
    assert not live.snapshot().open
