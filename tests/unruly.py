"""Days that mix all rules, fleets that misbehave in every way, and the six properties that a dispatcher has to keep."""

import contextlib
import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import muster
from muster.dispatch.snapshot import views_of
from muster.problems.reading.logs import read_log
from muster.problems.schedule.day.ledger import Ledger
from muster.problems.schedule.day.replanning import history_for_replan
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.history import History

RULES = ("loads", "pairs", "depots", "batteries", "resources", "windows", "durations", "allowed", "ties", "shifts")
RULES += ("duty", "breaks", "teams", "prizes", "lags", "due", "carries", "range", "pins", "matrix", "parking", "open")
RULES += ("setups", "overtime")
OF_THE_SIMULATOR = ("batteries", "windows", "shifts", "teams", "prizes", "due", "carries", "matrix", "open")
PLACES = "ABCDEFGH"
ITERATIONS = 30


def unruly_day(seed, rules=RULES, share=0.3):
    """Each rule has that chance. Every such day is valid input."""
    random = np.random.default_rng(seed)
    has = {rule for rule in rules if random.random() < (2 * share if rule == "batteries" else share)}
    points = dict(zip(PLACES, random.integers(0, 30, (len(PLACES), 2)).tolist()))
    count = int(random.integers(2, 5))

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def given(rule, chance=0.5, **fields):
        return fields if rule in has and random.random() < chance else {}

    def robot(number):
        battery = {"capacity": pick(260, 400), "charge": pick("45%", "100%"), "reserve": "15%"}
        battery |= {"per_distance": 1, "per_work": pick(0, 1)}
        shifts = [{"available_until": pick(150, 220)}, {"available_from": 300, "available_until": 900}]
        entry = {"name": f"r{number}", "position": pick(*PLACES), "speed": pick(1, 2), "skills": {"a": 1}}
        entry |= {"capacity": pick(2, 3, 4)} if has & {"loads", "pairs", "depots"} else {}
        entry |= given("batteries", 0.85, battery=battery) | given("open", 0.7, returns=False)
        entry |= given("shifts", **pick({"shifts": shifts}, {"available_until": 400}))
        entry |= given("overtime", 0.8, max_overtime=40, available_until=None if "shifts" in entry else 200)
        entry |= given("duty", 0.3, max_duty=pick(200, 400)) | given("range", 0.3, range=pick(150, 400))
        return entry | given("breaks", breaks=[{"name": "tea", "duration": 10, "release": 50, "latest_start": 110}])

    def task(number):
        other, name, known_at = (
            f"t{random.integers(max(number, 1))}",
            f"r{random.integers(count)}",
            pick(0, 0, 30, 90, 160),
        )
        entry = {"name": f"t{number}", "position": pick(*PLACES), "duration": pick(0, 4, 10, 20), "known_at": known_at}
        entry |= {"release": known_at + pick(0, 0, 40)} | given("carries", 0.3, end=pick(*PLACES), duration=45)
        entry |= pick(
            given("teams", 0.7, **pick({"needs": {"a": 2}}, {"team_size": 2})),
            given("allowed", 0.7, **{pick("allowed", "barred"): name}),
            given("pins", 0.5, robots=[name]),
        )
        entry |= given("loads", **pick({"delivery": 1}, {"pickup": 1})) | given("depots", 0.6, delivery=2)
        windows = [[known_at + 50, known_at + 80], [known_at + 150, known_at + 300]]
        entry |= given("windows", **pick({"windows": windows}, {"latest_start": known_at + pick(45, 120)}))
        entry |= given("resources", uses="dock") | given("durations", 0.3, durations={name: pick(2, 30)})
        entry |= given("prizes", prize=pick(20, 100, 300)) | given(
            "due", due=known_at + pick(20, 60), weight=pick(1, 3)
        )
        entry |= given("setups", 0.7, setup=pick(2, 9))
        lag = {"task": other} | (pick({"min": 5}, {"max": 200}, {"from": "start"}) if rules is RULES else {})
        return entry | (given("ties", 0.3, same_team_as=other) | given("lags", 0.3, after=[lag]) if number else {})

    tasks = [*map(task, range(int(random.integers(4, 11))))]
    for pickup, delivery in zip(tasks[::2], tasks[1::2]):
        if given("pairs", 0.8, is_paired=True):
            pickup["pickup"], delivery["delivers"] = pick(1, 2), pickup["name"]
            delivery.pop("after", None)
    day = {"world": "schedule", "name": f"unruly-{seed}", "places": points, "tasks": tasks}
    day["robots"] = [*map(robot, range(count))]
    chargers = [{"name": f"bay-{n}", "position": pick(*PLACES)} for n in range(pick(1, 1, 2))]
    chargers = [each | pick({"rate": 8}, {"rate": 4, "plugs": 1, "duration": 1}, {"duration": 6}) for each in chargers]
    day |= given("batteries", 1, chargers=chargers) | given("resources", 1, resources={"dock": 1})
    store = {"name": "store", "position": pick(*PLACES), "duration": pick(0, 4)}
    store |= given("resources", uses="dock", duration=4) | given("depots", available_from=40, available_until=300)
    day |= given("depots", 1, depots=[store])
    day |= given("parking", 1, parking=["G", "H"])
    ways = {a: {b: abs(p[0] - q[0]) + abs(p[1] - q[1]) for b, q in points.items()} for a, p in points.items()}
    day |= given(
        "matrix", 0.7, distances={a: {b: 0.7 * way + (a != b) for b, way in row.items()} for a, row in ways.items()}
    )
    weights = pick({"travel": 1}, {"makespan": 1}, {"travel": 1, "robots": 5}) | given("due", 1, lateness=2)
    return muster.load_scenario(
        day | {"objective": weights | given("duty", 0.5, duty=1) | given("overtime", 1, overtime=2)}
    )


def misbehaviour(seed):
    random = np.random.default_rng([seed, 1])
    worst = {"drain": 1.1, "pace": 1.1, "overrun": 1.2, "spread": 0.3, "lost": 0.15, "late": 0.3, "repeated": 0.2}
    worst |= {"shuffled": 0.5, "breakdowns": 1}
    return {name: value for name, value in worst.items() if random.random() < 0.6} | {
        "seed": seed,
        "every": (12, 24, 48)[seed % 3],
    }


def as_known_at_first(day):
    """As `muster.simulate` hands it to the dispatcher."""
    from muster.simulation.fleet import Fleet
    from muster.simulation.misbehaviour import Misbehaviour

    return Fleet(day, Misbehaviour()).future.at_first


def plain(views):
    """With numbers that compare as equal if they differ only by rounding."""
    return json.loads(
        json.dumps({name: view.model_dump() for name, view in views.items()}),
        parse_float=lambda text: pytest.approx(float(text), abs=1e-6),
    )


def exact(views):
    return json.loads(json.dumps({name: view.model_dump() for name, view in views.items()}))


class Watched:
    """A dispatcher that is restarted, lied to and starved of disk space now and then, and held to the properties."""

    def __init__(self, day, folder, seed, method="replan", chance=0.04):
        self.day, self.log, self.chance = day, Path(folder, "log.jsonl"), chance
        self.options = {"iterations": ITERATIONS} if method == "replan" else {"method": method}
        self.random = np.random.default_rng([seed, 2])
        self.live = muster.LiveDay(day, log=self.log, **self.options)

    def __call__(self, line):
        for trial in (self.reject_an_event, self.fail_to_write, self.undo_a_typo, self.mistake_the_time):
            if self.log.with_suffix(".jsonl.next").exists() and self.random.random() < self.chance:
                trial(line)
        answer = self.live.answer(line)
        for trial in (self.restart, self.replan):
            if self.random.random() < self.chance:
                trial()
        return answer

    def state(self):
        snapshot = self.live.snapshot()
        return snapshot.time, exact(snapshot.robots), snapshot.open

    def assert_unchanged_by(self, act):
        """But for the orders that a further line at the same time may bring."""
        before, logged = self.state(), self.log.read_bytes()
        act()
        assert self.state() == before, "property 4"
        return logged

    def reject_an_event(self, _):
        bad = [{"event": "finished", "task": "nobody"}, {"event": "at", "robot": "r0", "position": "nowhere"}]
        logged = self.assert_unchanged_by(lambda: self.require_rejected(self.live.update(None, bad), 2))
        assert self.log.read_bytes() == logged, "property 4"

    def require_rejected(self, answer, count):
        assert len(answer["rejected"]) == count, "property 4"

    def fail_to_write(self, line):
        def fail():
            with mock.patch("muster.dispatch.journal.write_atomic", side_effect=OSError), pytest.raises(OSError):
                self.live.answer(line)
            self.live.update()

        assert self.assert_unchanged_by(fail) == self.log.read_bytes(), "property 4"

    def undo_a_typo(self, _):
        name = f"typo-{self.random.integers(10**9)}"
        typo = {"id": name, "time": self.random.uniform(0, self.live.time), "event": "out", "robot": "r1"}

        def type_and_undo():
            self.live.update(None, [typo])
            self.live.update(None, [{"event": "undo", "of": name}])

        self.assert_unchanged_by(type_and_undo)

    def mistake_the_time(self, _):
        now = self.live.time

        def go_wrong_and_right():
            self.live.update(
                now + 5000 if now < 100 or self.random.random() < 0.5 else 1, [{"event": "out", "robot": "r0"}]
            )
            if self.random.random() < 0.5:
                self.restart()
            self.live.update(now)

        self.assert_unchanged_by(go_wrong_and_right)

    def restart(self):
        before = self.state()
        self.live.close()
        self.live = muster.LiveDay(self.day, log=self.log, **self.options)
        assert self.state() == before, "property 1, after a restart"

    def replan(self):
        """`muster.plan` has the checker pass its plan, which is property 5."""
        snapshot = self.live.snapshot()
        day = history_for_replan(self.day, None, read_log(self.day, self.log), snapshot.time).day
        assert exact(views_of(day, snapshot.time)) == plain(snapshot.robots), "property 1, in a replan"
        assert day.open.keys() >= snapshot.open, "property 1, in a replan"
        plan = muster.plan(self.day, events=self.log, now=snapshot.time, iterations=ITERATIONS, chains=1, threads=1)
        checked = History(self.day, plan).day
        for name, view in views_of(checked, snapshot.time).items():
            seen = snapshot.robots[name]
            assert (view.position, view.charge, view.goods) == (
                pytest.approx(seen.position),
                pytest.approx(seen.charge),
                seen.goods,
            ), "property 1, in a check"

    def shuffle(self):
        """All that the journal has is put into a ledger with tiny chapters, in another order and partly twice."""
        snapshot, records = self.live.snapshot(), read_log(self.day, self.log)
        events = [each for each in records if isinstance(each, muster.Event) and each.event != "clock"]
        orders = [each for each in records if not isinstance(each, muster.Event) or each.event == "clock"]
        events += [each for each in events if self.random.random() < 0.2]
        known, arrivals = muster.dispatch.hidden_future.without_its_future(self.day, self.day.first_available)
        ledger = Ledger(DayState(known), is_live=True, chapter_size=5)
        ledger.add([*arrivals, *orders])
        for part in np.array_split(self.random.permutation(len(events)), 4):
            ledger.add(events[number] for number in part)
            day = ledger.state_at(snapshot.time)
        assert exact(views_of(day, snapshot.time)) == plain(snapshot.robots), "property 2"
        assert day.open.keys() == snapshot.open, "property 2"


def assert_keeps_the_properties(seed, folder, method="replan"):
    day = unruly_day(seed, RULES if method == "replan" else OF_THE_SIMULATOR)
    watched = Watched(as_known_at_first(day), folder, seed, method)
    with contextlib.closing(mock.Mock(close=lambda: watched.live.close())):
        rehearsal = muster.simulate(day, dispatcher=watched, **misbehaviour(seed))
        watched.restart()
        watched.replan()
        watched.shuffle()
    assert rehearsal.false == [], "property 3, or a false answer"
    assert rehearsal.stuck == [], "property 6"
    assert [why for why in rehearsal.unassigned.values() if "other work" in why] == [], "property 6: there is none"
    return rehearsal
