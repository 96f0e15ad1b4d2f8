"""The radio world: what robots can know, what the channel does, and what the metrics count."""

import json

import numpy as np
import pytest
from helpers import assert_checker_agrees, assert_same_arrays, brief, last_arrays, train_briefly
from radios import TALKS, with_a_radio

import muster
from muster.worlds.contract import Needs
from muster.worlds.delivery.radio import onboard
from muster.worlds.delivery.rules import DISPATCH
from muster.worlds.delivery.world import DeliveryWorld

EVERYTHING = Needs(groups=tuple(DeliveryWorld.groups), reconfiguration=True, utility=True, images={}, supervision=True)
BLACKOUTS = {"radio": {"blackout_share": 0.5}}


def scramble_the_unknown(world, me, random):
    """All that is true of the others and of the tasks, all that others believe, and the future."""
    tables, others = world.tables, np.arange(world.layout.robots + 1) != me
    robots, rows, episode = tables.robots[0], tables.rows[0], tables.episodes[0]
    for name in ("x", "y", "load", "idle_since", "chosen_at", "chosen_from", "out", "present", "asked"):
        robots[name][others[:-1]] = random.integers(2, size=len(robots) - 1)
    robots["target"][others[:-1]] = random.integers(len(rows), size=len(robots) - 1)
    for name in ("left", "amount", "stock", "onward"):
        rows[name] = random.random(len(rows))
    unknown = ~tables.sites[0, me]["is_described"]
    for name in ("x", "y", "release"):
        rows[name][unknown] = random.integers(1, 99, unknown.sum())
    tables.needs[0, unknown] = random.random()
    tables.outages[:], tables.cut_off[:] = random.integers(99), random.integers(2)
    for name in ("unfinished", "total", "sent", "trip", "length", "next_event"):
        episode[name] = random.integers(1, 9)
    for table in (tables.minds, tables.peers, tables.sites):
        table[0, others] = 0
    tables.fleets[:] = 0


def slot_of(world, me):
    """Whether the robot has to decide, what it sees, what each rule chooses, and what it sends."""
    onboard.think(world.truth, world.tables.radios, world.timing, world.habits, me)
    turn = world.turn_of(me, 0)
    choices = [rule.act(world, turn) for rule in world.rules if not rule.notes]
    onboard.speak(world.truth, world.tables.radios, world.habits, me)
    sent = [
        table[0, :, me].tolist()
        for table in (world.tables.sent_heads, world.tables.sent_peers, world.tables.sent_sites)
    ]
    return [world.tables.robots["asked"][0, me], *turn.observation, *choices], sent


@pytest.mark.parametrize("seed", range(24))
def test_what_a_robot_has_neither_sensed_nor_heard_changes_nothing(seed):
    random = np.random.default_rng(seed)
    needs = EVERYTHING.model_copy(update={"skills": tuple("abcde")})
    settings = {"needs": needs, "reconfiguration": "learned", "talk": TALKS[seed % 4]}
    world = muster.make_world("delivery", scenarios=[with_a_radio(seed)], **settings)
    turn = world.reset()
    for _ in range(25):
        if not len(turn.robot):
            break
        me, true, other = int(turn.robot[0]), world.fork([0]), world.fork([0])
        scramble_the_unknown(other, me, random)
        np.testing.assert_equal(slot_of(other, me), slot_of(true, me))
        turn = world.step(DISPATCH.act(world, turn))


def test_the_checker_agrees_and_the_batch_changes_nothing():
    scenarios = [with_a_radio(seed) for seed in range(40)]
    methods = ["random", "dispatch", "cbba", "hungarian", "bundles", "central:dispatch", "pretrained"]
    together = muster.evaluate(methods, scenarios=scenarios, save_plans=True, threads=1)
    assert_checker_agrees(scenarios, together)
    apart = muster.evaluate(methods, scenarios=scenarios, batch_size=7, threads=1)
    for first, second in zip(together.results, apart.results):
        assert_same_arrays(first.episodes, second.episodes)


def trio(radio, **task):
    """The robots never leave the yard within the limit's first steps, since the only task comes late."""
    return {
        "world": "delivery",
        "limit": 2000,
        "radio": radio,
        "depots": [{"name": "yard", "position": [0, 0]}],
        "robots": [{"name": "van", "count": 3, "position": [0, 0], "speed": 1, "capacity": 1}],
        "tasks": [{"name": "late", "position": [30, 0], "amount": 1, "release": 2000} | task],
    }


def measured(radio, **settings):
    return muster.evaluate("nearest", scenarios=[muster.load_scenario(trio(radio))], **settings).results[0]


@pytest.mark.parametrize(
    ("radio", "talk", "sent", "age"),
    [
        # A head has 7 bytes, and a robot's record 25. Half of the others have spoken earlier in the step.
        ({"relayed": 0}, {}, 3 * 2000 * 32, 0.5),
        ({"relayed": 0, "delay": 4}, {}, 3 * 2000 * 32, 4.5),
        ({"relayed": 0}, {"send_every": 10}, 3 * 199 * 32, 5),
        ({"relayed": 0, "loss": 0.75}, {}, 3 * 2000 * 32, 3.5),
        ({"relayed": 1}, {}, 3 * 2000 * 57 - 25, 0.5),
        ({"relayed": 0, "budget": 100}, {"send_every": 1}, 3 * 96, 997),
    ],
)
def test_bytes_and_ages(radio, talk, sent, age):
    result = measured(radio, talk=talk)
    assert result.mean("bytes") == sent
    assert result.mean("belief_age") == pytest.approx(age, rel=0.07)


def test_blackouts_have_their_share_and_their_length():
    field, cut_off = muster.RadioField(muster.load_scenario(trio({"blackout_share": 0.3, "blackout_steps": 5}))), []
    while not field.is_over:
        for robot in field.robots:
            cut_off.append(not field.heard(robot))  # the base sends at every step
            field.play(robot, None)
    spells = (np.diff(np.reshape(cut_off, (-1, 3)).astype(int), axis=0) == 1).sum()
    assert (np.mean(cut_off), sum(cut_off) / spells) == pytest.approx((0.3, 5), rel=0.12)


def test_a_robot_that_hears_nothing_drives_to_a_task_that_is_done():
    scenario = trio({"loss": 1, "sensing": 1}, release=0) | {"limit": 99}
    scenario["robots"] = [{"name": f"r{speed}", "position": [0, 0], "speed": speed, "capacity": 1} for speed in (1, 5)]
    scenario["tasks"].append({"name": "far", "position": [-900, 0], "amount": 1})
    deaf, hearing = (
        muster.evaluate("nearest", scenarios=[muster.load_scenario(scenario | changes)]).results[0]
        for changes in ({}, {"radio": True})
    )
    assert (deaf.mean("wasted_trips"), hearing.mean("wasted_trips")) == (1, 0)
    assert (29, "r1", "far") in deaf.plans[0].decisions and (8, "r1", "far") in hearing.plans[0].decisions


def test_a_send_gate_learns_its_price_also_after_a_resume(tmp_path):
    settings = {
        "env": {"radio": {"byte_price": 50}},
        "talk": {"learned": True},
        "mappo.episodes": 32,
        "mappo.decay": False,
    }
    whole = train_briefly(tmp_path / "whole", updates=12, **settings)
    train_briefly(tmp_path / "parts", updates=6, **settings)
    resumed = muster.train(resume=tmp_path / "parts", updates=12)
    assert last_arrays(whole)["policy/send_gate.weight"][0] < -2.3
    assert last_arrays(resumed)["policy/send_gate.weight"][0] < -2.3


def test_pretrained_picks_the_policy_for_the_radio_and_the_report_plots_bytes(tmp_path):
    methods = ["pretrained", "pretrained-radio", "pretrained-plain"]
    for env, twin in ((BLACKOUTS, 1), ({"radio": True}, 2)):
        done = muster.evaluate(methods, world="delivery", env=env, eval_episodes=2, output=tmp_path, force=True)
        assert_same_arrays(done.results[0].episodes, done.results[twin].episodes)
    page = (tmp_path / "report.html").read_text()
    assert "Makespan against bytes" in page and "interquartile mean" in page


@pytest.mark.parametrize(
    ("method", "settings", "words"),
    [
        ("bundles", {}, "give the scenario a `radio`"),
        ("dispatch", {"talk": {"send_every": 3}}, "is for scenarios with a `radio`"),
        ("central:bundles", {"env": BLACKOUTS}, "ahead without a radio"),
        ("dispatch", {"env": BLACKOUTS, "talk": {"learned": True}}, "is for training"),
        ("search", {"env": BLACKOUTS}, "radio"),
        ("lookahead", {"env": BLACKOUTS}, "radio"),
        ("dispatch", {"env": BLACKOUTS | {"communication_range": 9}}, "radio.range"),
        ("dispatch", {"env": BLACKOUTS, "family": "contested"}, "one fleet"),
        ("dispatch", {"env": BLACKOUTS | {"robots": 2000}}, "the limit is 5,000,000"),
    ],
)
def test_what_cannot_work_is_refused(method, settings, words):
    with pytest.raises(muster.InputError, match=words):
        muster.evaluate(method, world="delivery", eval_episodes=1, **settings)


def test_a_radio_may_be_written_with_units():
    radio = {"range": "2 km", "sensing": "15 m", "delay": "20 s", "blackout_share": 0.1, "blackout_steps": "5 min"}
    read = muster.load_scenario(trio(radio) | {"time_unit": "10 s", "distance_unit": "m"}).radio
    assert (read.range, read.sensing, read.delay, read.blackout_steps) == (2000, 15, 2, 30)


@pytest.mark.parametrize("method", ["nearest", "dispatch", "auction", "bundles"])
@pytest.mark.parametrize("other", [{}, {"release": 1}])
def test_robots_that_know_of_different_tasks_still_meet(method, other):
    robots = [
        {"name": skill, "position": [x, 0], "speed": 1, "capacity": 6, "skills": {skill: 1}}
        for skill, x in (("near", 0), ("far", 80))
    ]
    task = {"needs": {"near": 1, "far": 1}, "amount": 4}
    tasks = [
        task | {"name": "late", "position": [0, 40], "release": 1},
        task | {"name": "other", "position": [85, 0]} | other,
    ]
    assert muster.plan(trio({"range": 20}) | {"robots": robots, "tasks": tasks, "limit": 5000}, method).success


def test_a_scenario_without_prices_costs_its_makespan():
    scenarios = [
        muster.load_scenario(trio(radio, release=0) | {"name": str(radio)})
        for radio in ({"byte_price": 1}, {"delay": 2}, None)
    ]
    episodes = muster.evaluate("nearest", scenarios=scenarios).results[0].episodes
    np.testing.assert_allclose(episodes["cost"], episodes["makespan"] + [episodes["bytes"][0] / 1000, 0, 0])


def test_a_run_keeps_the_talk_that_it_starts_from(tmp_path):
    started = {"init_from": "pretrained-radio", "env": BLACKOUTS, "network": {"width": None, "critic_width": None}}
    talk = train_briefly(tmp_path, talk={"learned": True}, **started).config.talk
    assert talk.learned and talk.reconsider_on_contact


def test_a_study_starts_from_a_shipped_policy_and_has_the_right_one_as_its_baseline(tmp_path):
    base = {name: value for name, value in brief(env=BLACKOUTS, updates=1).items() if "width" not in name}
    design = {
        "base": base | {"init_from": "pretrained-radio"},
        "axes": {"talk.learned": [True]},
        "seeds": [0],
        "evaluate": {"eval_episodes": 2},
        "baselines": ["pretrained", "pretrained-radio"],
    }
    study = muster.study(design, output=tmp_path)
    assert not study.failures and study.settings["talk.learned=True"]["talk.reconsider_on_contact"]
    assert_same_arrays(study.cells[1].episodes, study.cells[2].episodes)


def test_a_plan_with_prices_can_be_summed_up_and_shown(cli, tmp_path):
    (file := tmp_path / "priced.json").write_text(json.dumps(trio({"byte_price": 1, "switch_price": 1}, release=0)))
    assert cli("plan", file, "--method", "nearest", "--output", tmp_path / "plan.json")[0] == 0
    assert cli("show", file, tmp_path / "plan.json", "--output", tmp_path / "page.html")[0] == 0
    assert cli("evaluate", "nearest", "--scenarios", file, "--output", tmp_path / "results")[0] == 0
