"""MAPPO against a pool of fixed opponents and frozen snapshots of itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.evaluation.contest import play_games, score_of, shared_needs_and_cadence
from muster.files.errors import InputError
from muster.methods.options import PolicyOptions
from muster.methods.players import PolicyMethod, TurnByTurn
from muster.policies.policy import Policy
from muster.runs.checkpoint import Description, section, sections
from muster.runs.config import Config
from muster.runs.league import LeagueConfig
from muster.selfplay.rollout import RivalCollector
from muster.selfplay.samplers import Pool
from muster.training.log import Log
from muster.training.mappo import Mappo
from muster.training.ranks import Ranks
from muster.training.trainer import Arrays
from muster.worlds.benchmark import Benchmark
from muster.worlds.registry import world_type
from muster.worlds.source import Source


class League(Mappo):
    first_score = 1.0  # The untrained learner is the champion until a challenger takes the title.
    fleets = 2

    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks, fixed: list[TurnByTurn]) -> None:
        self.policy, self.options = policy, PolicyOptions(device=str(ranks.device), decode=config.decode)
        settings = (config.league or LeagueConfig()).model_dump(exclude={"opponents"})
        self.pool = Pool(fixed=len(fixed), episodes=config.mappo.episodes, **settings)
        self.opponents, self.taken_at = [*fixed, self._frozen("snapshot")], [0]
        self.champion = self._frozen("champion")  # the best policy by validation so far
        super().__init__(config, policy, source, ranks)

    def _frozen(self, label: str) -> PolicyMethod:
        return PolicyMethod(self.policy, label, self.policy.cadence, self.options, exact=False)

    def make_collector(self) -> RivalCollector:
        needs, cadence = shared_needs_and_cadence(self.opponents)
        if cadence != self.policy.cadence:
            raise InputError(f"an opponent plays with {cadence}, and the learner with {self.policy.cadence}")
        own = self.policy.needs.model_dump(include={"utility", "state_image"})
        world = world_type(self.config.world)(
            self.source, self.settings.episodes, needs.model_copy(update=own), cadence
        )
        return RivalCollector(world, self.policy, self.ranks, self.settings.bootstrap, self.pool, self.opponents)

    def update(self, number: int, spent: float, log: Log) -> int:
        decisions = super().update(number, spent, log)
        if self.pool.promote(number):
            self.opponents.append(self._frozen("snapshot"))
            self.taken_at.append(number)
        log.note(snapshots=len(self.taken_at), stage=self.pool.stage)
        return decisions

    def validate(self, benchmark: Benchmark, threads: int) -> tuple[dict[str, float], float]:
        """Plays the fixed opponents and the champion. The learner becomes the champion unless it loses."""
        challenger = self._frozen("champion")
        challenger.options = self.options.model_copy(update={"threads": threads})

        def score(rival: TurnByTurn) -> float:
            rival.options = rival.options.model_copy(update={"threads": threads})
            games = play_games([challenger, rival], benchmark), play_games([rival, challenger], benchmark)
            return float(np.mean([score_of(played, side, benchmark) for side, played in enumerate(games)]))

        fixed, title = [score(rival) for rival in self.opponents[: self.pool.fixed]], score(self.champion)
        if title >= 0.5:
            self.champion = challenger
        return ({"score": float(np.mean(fixed))} if fixed else {}) | {"title_score": title}, float(title >= 0.5)

    def _networks(self) -> dict[str, Policy]:
        methods = {f"opponent{index}": each for index, each in enumerate(self.opponents)} | {"champion": self.champion}
        return {name: method.policy for name, method in methods.items() if isinstance(method, PolicyMethod)}

    def snapshots(self) -> dict[int, Policy]:
        networks = self._networks()
        return {update: networks[f"opponent{index}"] for index, update in enumerate(self.taken_at, self.pool.fixed)}

    def shared_state(self) -> dict[str, Array]:
        return super().shared_state() | sections({name: policy.arrays() for name, policy in self._networks().items()})

    def notes(self) -> dict[str, Any]:
        described: list[Description | None] = [each.origin for each in self.opponents[: self.pool.fixed]]
        fixed = [each and each.model_copy(update={"trainer": {}}).model_dump(mode="json") for each in described]
        return {"pool": self.pool.state(), "taken_at": list(self.taken_at), "fixed": fixed}

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        super().restore(shared, own, notes)
        self.pool.restore(notes["pool"])
        self.taken_at = list(notes["taken_at"])
        self.opponents.extend(self._frozen("snapshot") for _ in self.taken_at[1:])
        for name, policy in self._networks().items():
            policy.load_arrays(section(shared, name))
