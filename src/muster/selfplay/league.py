"""Sets up and runs a training run by self-play."""

from pathlib import Path

from muster.files.errors import InputError
from muster.methods.options import AllOptions
from muster.methods.players import TurnByTurn
from muster.methods.registry import Registry
from muster.runs.checkpoint import Checkpoint, Description, section, sections
from muster.runs.folder import Run
from muster.runs.league import LeagueConfig
from muster.selfplay.trainer import League
from muster.training.loop import Validator
from muster.training.ranks import join_ranks
from muster.training.request import Arguments, open_run
from muster.training.train import Setup, run_training
from muster.training.trainer import Trainer

# Many episodes side by side keep each opponent's batch large enough to be worth a call.
DEFAULTS = {"world": "delivery", "league.sampler": LeagueConfig().sampler, "mappo.episodes": 1024, "mappo.turns": 48}
DEFAULTS |= {"mappo.minibatches": 48, "validation.episodes": 128}


def run_league(arguments: Arguments) -> Run:
    with join_ranks() as ranks:
        request = open_run(arguments, ranks, DEFAULTS, family="contested")
        if request.config.league is None:
            raise InputError(f"{request.run.path} is no league; carry on with `muster train --resume`")
        if request.config.trainer != "mappo":
            raise InputError(f"trainer: found {request.config.trainer!r}; a league trains with mappo")
        return run_training(request, _recipe, ranks)


def _recipe(setup: Setup) -> tuple[Trainer, Validator]:
    if not (setup.source.contested and setup.benchmark.source.contested):
        raise InputError("a league needs scenarios with two fleets, but these have one; use the contested family")
    if setup.ranks.size > 1:
        raise InputError(f"a league runs in one process, not {setup.ranks.size}; leave out torchrun")
    fixed = _fixed_opponents(setup)
    for opponent in fixed:
        opponent.require_fit(setup.benchmark)
    trainer = League(setup.config, setup.policy, setup.source, setup.ranks, fixed)
    return trainer, lambda _: trainer.validate(setup.benchmark, setup.threads)


def _fixed_opponents(setup: Setup) -> list[TurnByTurn]:
    """Loads the fixed opponents. A resumed league takes the trained ones from its own checkpoint, not their files."""
    config, saved = setup.config, setup.checkpoint
    options = AllOptions(device=str(setup.ranks.device))
    registry = Registry(config.world, options, config.cadence(), allow_code=setup.allow_code, exact=False)
    opponents = []
    for index, name in enumerate((config.league or LeagueConfig()).opponents):
        if saved and (described := saved.description.trainer["fixed"][index]):
            arrays = sections({"policy": section(saved.arrays, f"trainer/opponent{index}")})
            opponents.append(registry.policy(Checkpoint(Path(name), Description.model_validate(described), arrays)))
        else:
            opponents += registry.methods([name])
    return [opponent for opponent in opponents if isinstance(opponent, TurnByTurn)]
