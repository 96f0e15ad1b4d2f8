import numpy as np
import pytest
import torch
from helpers import ROOT, SMALL, assert_same_arrays, brief, last_arrays, train_briefly

import muster
from muster.policies import gates
from muster.policies.policy import Policy
from muster.runs.config import given_settings, resolve
from muster.training.warm_start import widen
from muster.worlds.contract import IDLE, TASK, select
from muster.worlds.rules import RANDOM

SWITCHES = [
    ("features", "raw"),
    ("features", "physics"),
    ("task_input", "full"),
    ("task_attention", True),
    ("set_context", False),
    ("members", True),
    ("transition", True),
    ("idle", "always"),
    ("special", "split"),
    ("special", "detached"),
    ("type_conditioning", "embed"),
    ("type_conditioning", "gate"),
    ("utility_head", True),
    ("recurrent", True),
    ("depth", 3),
]
ALL_SWITCHES = {"network": {name: value for name, value in SWITCHES if name not in ("features", "set_context")}}
POLICIES = [{"policy": "hatt"}, {"policy": "cfm"}, {"policy": "mlp"}, {"policy": "unet", "network.width": 4}] + [
    {"policy": "gat", "network": {"fusion": fusion}} for fusion in ("gat", "cat", "gated")
]
POLICIES += [{"policy": "gat", "network.head": "flat"}]
CADENCES = [{"reconfiguration": "event"}, {"reconfiguration": "every_step"}] + [
    {"reconfiguration": "learned", "network": {"gate": gate}} for gate in gates.GATES
]


def build(**settings):
    """A policy with lively weights, and some observations for it."""
    config = resolve(given_settings(brief(**settings), {}))
    wanted = {name: value for name, value in brief(**settings).items() if name not in ("world", "updates")}
    world = muster.make_world(config.world, batch=8, **wanted)
    turn = world.reset(restart=True)
    for _ in range(6):
        turn = world.step(RANDOM.act(world, turn))
    policy = Policy(config.policy, config.network, world.layout, world.needs, world.cadence).double()
    with torch.no_grad():
        for weights in policy.parameters():
            weights += 0.1 * torch.cos(torch.arange(weights.numel())).view_as(weights)
    return policy, turn.observation


def choose(policy, observation):
    return policy.actor(
        policy.tensors(observation), policy.recall(None, len(observation.ego), policy.actor.memory_width)
    )


def chances(policy, observation):
    return choose(policy, observation).log_probs.exp().detach().numpy()


@pytest.mark.parametrize(
    "settings",
    [
        *({"network": {name: value}} for name, value in SWITCHES),
        *(cadence | {"order": order} for cadence in CADENCES for order in ("in_turn", "simultaneous")),
        *(
            policy | {"world": world, "trainer": trainer, "network.recurrent": trainer == "mappo"}
            for policy in POLICIES
            for world in SMALL
            for trainer in ("mappo", "reinforce")
            if (world, policy["policy"]) != ("schedule", "unet")
        ),
        ALL_SWITCHES | {"reconfiguration": "learned", "network.gate_context": False},
        ALL_SWITCHES | {"world": "schedule"},
        {
            "policy": "unet",
            "network": {"width": 4, "images": {"layout": "full", "share_intention": "none", "grid_size": 8}},
        },
        {"world": "grid", "policy": "unet", "reconfiguration": "event", "network.images.share_intention": "none"},
    ],
    ids=str,
)
def test_every_variant_trains_saves_loads_and_acts(settings, tmp_path):
    run = train_briefly(tmp_path / "run", **settings)
    config, last = run.config, run.checkpoint_path(run.updates[-1])
    policy = muster.load_policy(last)
    fresh = Policy(config.policy, config.network, policy.layout, policy.needs, policy.cadence)
    assert any((trained != first).any() for trained, first in zip(policy.actor.parameters(), fresh.actor.parameters()))
    # The loaded checkpoint plays the validation scenarios exactly as the policy in memory did.
    played = muster.evaluate(last, config=config, split="validation", eval_seed=0, eval_episodes=2).results[0]
    for metric in played.episodes:
        assert played.mean(metric) == pytest.approx(run.metrics[-1][f"validation_{metric}"])


@pytest.mark.parametrize(("name", "value"), SWITCHES)
def test_each_switch_changes_the_computation(name, value):
    default, variant = build(), build(network={name: value})
    if name == "utility_head":
        assert choose(*default).utility is None
        assert choose(*variant).utility.abs().max() > 0
    else:
        assert np.abs(chances(*default) - chances(*variant)).max() > 1e-6


@pytest.mark.parametrize(("special", "reaches_encoder"), [("split", True), ("detached", False)])
def test_a_detached_scorer_sends_no_gradient_to_the_encoder(special, reaches_encoder):
    policy, observation = build(network={"special": special})
    tensors, body = policy.tensors(observation), policy.actor.body
    body.score(tensors, *body.encode(tensors))[tensors.row_type != TASK].sum().backward()
    assert bool(body.tasks[0].weight.grad.any()) == reaches_encoder


def test_hold_is_only_a_fallback_by_default():
    policy, observation = build()
    stuck = observation._replace(legal=observation.row_type == IDLE)
    assert chances(policy, observation._replace(legal=observation.tasks_mask))[:, 1].max() == 0
    assert (chances(policy, stuck)[:, 1] == 1).all()


@pytest.mark.parametrize("settings", [{}, ALL_SWITCHES, {"policy": "cfm"}], ids=["hatt", "all switches", "cfm"])
def test_order_and_padding_do_not_matter(settings):
    policy, seen = build(**settings)
    random = np.random.default_rng(0)
    robots, rows = random.permutation(seen.others.shape[1]), random.permutation(seen.tasks.shape[1])
    moved = np.append(rows.argsort(), -1)
    by_robot = {name: getattr(seen, name)[:, robots] for name in ("others", "others_mask", "rival")}
    by_row = {name: getattr(seen, name)[:, rows] for name in ("tasks", "tasks_mask", "row_type", "legal")}
    changed = by_robot | by_row | {"others_row": moved[seen.others_row[:, robots]]}
    padded = {name: np.concatenate([table, np.zeros_like(table[:, :3])], 1) for name, table in changed.items()}
    after = chances(policy, seen._replace(**padded, current=moved[seen.current]))
    np.testing.assert_allclose(after[:, 1:-3], chances(policy, seen)[:, 1:][:, rows], atol=1e-12)


@pytest.mark.parametrize("settings", [*POLICIES, ALL_SWITCHES], ids=str)
def test_neither_garbage_in_masked_slots_nor_other_decisions_matter(settings):
    policy, seen = build(**settings)
    dirty = seen._replace(
        others=np.where(seen.others_mask[..., None], seen.others, np.nan),
        tasks=np.where(seen.tasks_mask[..., None], seen.tasks, np.nan),
    )
    np.testing.assert_allclose(chances(policy, select(dirty, slice(3))), chances(policy, seen)[:3], atol=1e-12)


def test_garbage_in_masked_slots_does_not_reach_the_critic():
    policy, _ = build()
    world = muster.make_world(
        "delivery",
        scenarios=[
            *muster.generate("delivery", count=1),
            *muster.generate("delivery", count=1, seed=1, env={"robots": 4}),
        ],
        batch=2,
    )
    world.reset()
    state = world.state()
    dirty = state._replace(
        agents=np.where(state.agents_mask[..., None], state.agents, np.nan),
        tasks=np.where(state.tasks_mask[..., None], state.tasks, np.nan),
    )
    np.testing.assert_array_equal(policy.get_values(dirty)[0], policy.get_values(state)[0])
    assert np.isfinite(policy.get_values(dirty)[0]).all()


def test_widening_keeps_the_outputs():
    (compact, narrow), (full, wide) = build(), build(network={"task_input": "full"})
    full.load_arrays(widen(compact, full))
    np.testing.assert_allclose(chances(full, wide), chances(compact, narrow), atol=1e-6)


def test_variants_start_with_equal_weights_where_their_shapes_agree():
    torch.manual_seed(0)
    before = torch.get_rng_state()
    default, variant, reseeded = (
        build(network=network)[0].state_dict() for network in ({}, ALL_SWITCHES["network"], {"init_seed": 1})
    )
    shared = [name for name in default if default[name].shape == variant[name].shape]
    assert len(shared) > 20
    assert all(default[name].equal(variant[name]) for name in shared)
    assert not default["critic.out.weight"].equal(reseeded["critic.out.weight"])
    assert before.equal(torch.get_rng_state())


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ("mixture", [0, 0.75 + 0.25 / 4, 0.25 * 3 / 4, 0]),
        ("switch", [0, 0.5, 0.5, 0]),
        ("hierarchical", [0.75, 0.25 / 4, 0.25 * 3 / 4, 0]),
    ],
)
def test_gates_worked_out_by_hand(gate, expected):
    """The softmax is (1/4, 3/4), the current target is the first, and g is 1/4."""
    logits, gate_logit = torch.tensor([[1.0, 3, 9]]).log(), torch.tensor([[1 / 3]]).log()
    log_probs = gates.GATES[gate](
        logits, torch.tensor([[True, True, False]]), torch.tensor([[True, False, False]]), gate_logit
    )
    assert log_probs.exp()[0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("gate", gates.GATES)
def test_gate_probabilities_sum_to_one_and_match_sampled_frequencies(gate):
    policy, seen = build(reconfiguration="learned", network={"gate": gate})
    expected, draws = chances(policy, seen), 20_000
    np.testing.assert_allclose(expected.sum(1), 1)
    asked = np.flatnonzero(~seen.free)[0]
    sampled = policy.get_actions(select(seen, np.full(draws, asked)), np.random.default_rng(0).random(draws))
    np.testing.assert_allclose(
        np.bincount(sampled.outcomes, minlength=expected.shape[1]) / draws, expected[asked], atol=0.01
    )
    np.testing.assert_allclose(np.exp(sampled.log_probs), expected[asked, sampled.outcomes])
    assert (sampled.actions[sampled.outcomes == gates.KEEP] == seen.current[asked]).all()


def test_attention_and_gates_are_logged(tmp_path):
    line = train_briefly(tmp_path / "hatt", **ALL_SWITCHES, reconfiguration="learned").metrics[-1]
    figures = [
        "read_others.entropy",
        "read_tasks.entropy",
        "read_members.entropy",
        "task_attention.entropy",
        "kind_gate.mean",
        "gate_mean",
        "utility_loss",
    ]
    assert all(line[figure] > 0 for figure in figures)
    assert (
        train_briefly(tmp_path / "gat", policy="gat", network={"fusion": "gated"}).metrics[-1]["fusion_gate.mean"] != 0
    )


@pytest.mark.parametrize("world", ["grid", "delivery"])
def test_the_published_recipes_resume_exactly_and_act_on_each_row_alone(world, tmp_path):
    small = SMALL[world] | {
        "mappo": {"episodes": 2, "turns": 6, "target_critic": 3},
        "validation": {"episodes": 1, "times": 2},
    }
    run = muster.train(ROOT / "configs" / f"marl-mrt2a-{world}.yaml", updates=4, threads=1, output=tmp_path, **small)
    expected = last_arrays(run)
    run.checkpoint_path(4).unlink()
    assert_same_arrays(last_arrays(muster.train(resume=run)), expected)
    policy = muster.load_policy(run).frozen()
    seen = muster.make_world(world, needs=policy.needs, order="simultaneous", **SMALL[world]).reset().observation
    np.testing.assert_allclose(chances(policy, select(seen, slice(1))), chances(policy, seen)[:1], atol=1e-12)


def test_the_unet_has_the_published_size():
    world = muster.make_world("grid", policy="unet")
    config = resolve(given_settings(ROOT / "configs" / "marl-mrt2a-grid.yaml", {}))
    actor = Policy("unet", config.network, world.layout, world.needs, world.cadence).actor
    assert sum(weights.numel() for weights in actor.parameters()) == 121_395


def test_rows_in_one_cell_share_its_chance():
    policy, seen = build(policy="unet", network={"idle": "always"})
    everything = seen._replace(legal=seen.tasks_mask, cell=np.arange(seen.cell.shape[1]) + 0 * seen.cell)
    apart = chances(policy, everything._replace(legal=everything.legal & (everything.cell != 2)))
    together = chances(policy, everything._replace(cell=np.where(everything.cell == 2, 1, everything.cell)))
    np.testing.assert_allclose(together[:, 2] + together[:, 3], apart[:, 2])


def test_delivery_images_show_the_map():
    world = muster.make_world("delivery", policy="unet", network={"images": {"layout": "full"}})
    world.reset()
    seen = world.step([3]).observation
    image = seen.image[0].reshape(len(seen.image[0]), -1)
    assert image[[0, 2, 3]].sum(1).tolist() == [7, 2, 12]  # other robots, depots, released tasks
    assert image[6].argmax() == seen.cell[0, 0]  # me, and the cell of hold
    assert image[3, seen.cell[0, 3:15]].all()
    assert (len(image), image[-1].max(), image[-1, seen.cell[0, 3]] > 0) == (11 + 6 + 1, pytest.approx(0.67), True)


@pytest.mark.parametrize("fusion", ["gat", "cat", "gated"])
def test_a_pointer_gat_follows_shuffled_tasks_and_a_flat_one_cannot(fusion):
    def before_and_after(head):
        policy, seen = build(policy="gat", network={"fusion": fusion, "head": head})
        seen = seen._replace(legal=seen.tasks_mask, row_type=np.zeros_like(seen.row_type))
        order = np.roll(np.arange(seen.legal.shape[1]), 2)
        shuffled = seen._replace(**{name: getattr(seen, name)[:, order] for name in ("tasks", "tasks_mask", "legal")})
        return chances(policy, seen)[:, 1:][:, order], chances(policy, shuffled)[:, 1:]

    np.testing.assert_allclose(*before_and_after("pointer"), atol=1e-12)
    assert not np.allclose(*before_and_after("flat"), atol=1e-4)


@pytest.mark.parametrize("written", [1, "1"])
def test_a_gat_points_unless_its_config_is_of_format_1(written, tmp_path):
    assert train_briefly(tmp_path / "new", policy="gat").config.network.head == "pointer"
    old = train_briefly(tmp_path / "old", policy="gat", format=written).config
    assert (old.network.head, old.mappo.optimiser) == ("flat", "adam")
    assert muster.evaluate(tmp_path / "new", world="delivery", eval_episodes=1).results[0].calls > 0
    with pytest.raises(muster.InputError, match="tied to 4 robots"):
        muster.evaluate(tmp_path / "old", world="delivery", eval_episodes=1)


def test_persistence_multiplies_the_odds_of_the_current_target_unless_that_is_to_hold():
    (plain, seen), (persistent, _) = (
        build(network={"idle": "always"}),
        build(network={"idle": "always", "persistence": 2}),
    )
    seen = seen._replace(current=np.where(np.arange(len(seen.ego)) % 2, 0, 3), legal=seen.tasks_mask | True)
    ratios = chances(persistent, seen)[:, 1:] / chances(plain, seen)[:, 1:]
    np.testing.assert_allclose(ratios[::2, 3] / ratios[::2, 0], np.exp(2))
    np.testing.assert_allclose(ratios[1::2], 1)


@pytest.mark.parametrize(
    ("settings", "name", "table"),
    [
        ({}, "tasks", "tasks_mask"),
        ({}, "others", "others_mask"),
        ({"network.task_attention": True}, "task_attention", "tasks_mask"),
        ({"policy": "cfm"}, "glimpses.0.attention", "legal"),
    ],
)
def test_attention_weights_are_shares_of_the_real_entries(settings, name, table):
    policy, seen = build(**settings)
    weights, real = policy.eval().attention(seen)[name], getattr(seen, table)
    assert weights.shape[:2] == (len(real), policy.config.heads)
    np.testing.assert_allclose(weights.sum(-1), 1)
    np.testing.assert_array_equal(weights.reshape(len(real), -1, real.shape[1]).max(1) > 0, real)


def test_members_are_weighed_within_their_task_and_an_mlp_has_no_attention():
    policy, seen = build(network={"members": True})
    weights, rows = policy.attention(seen)["members"][:, 0], np.where(seen.others_mask, seen.others_row, -1)
    assert weights.sum(1) == pytest.approx([len(set(own) - {-1}) for own in rows])
    policy, seen = build(policy="mlp")
    with pytest.raises(muster.InputError, match="no attention"):
        policy.attention(seen)
