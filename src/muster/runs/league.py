"""The settings of self-play."""

from typing import Annotated, Literal

from pydantic import Field

from muster.files.schema import OneOrMany, Schema, Share

SamplerName = Literal["latest", "naive", "ratio", "quality", "win_rate", "variance", "staged"]


class SamplerConfig(Schema):
    """The settings that say how a league draws its opponents, and when it takes a snapshot of the learner."""

    sampler: SamplerName = Field(
        default="staged",
        description="How opponents are drawn, after OpenRL's self-play strategies. `latest` plays only the newest, "
        "`naive` and `ratio` give the newest 80% and weigh the rest equally or as 1.5^i, and `quality` "
        "gives the newest three 80% and weighs the rest by a quality that falls with each loss. With w as "
        "an opponent's win rate against the learner, `win_rate` weighs by w, `variance` by w (1 - w), and "
        "`staged` by w^2 with `latest_weight` and `anchor_weight`.",
    )
    window: int = Field(
        default=100,
        ge=1,
        le=100_000,
        description="The number of recent games that are kept for each opponent. Its win rate over them is (wins + "
        "ties / 2 + 1/2) / (games + 1).",
    )
    recent_window: int = Field(
        default=200,
        ge=1,
        le=100_000,
        description="The number of games in the test of stage 2, which counts the games against all opponents but the "
        "`anchor`.",
    )
    min_win_rate: Share = Field(
        default=0.6,
        description="The share of a nearly full window of games that the learner must win to earn a snapshot. "
        "`latest` tests it against the newest opponent (stage 1). `win_rate`, `variance` and `staged` "
        "then test it against all but the `anchor` too (stage 2).",
    )
    latest_weight: Share = Field(
        default=0.5, description="The share of the games that `staged` plays against the newest opponent in stage 1."
    )
    anchor: int | None = Field(
        default=None,
        ge=0,
        description="The index of an opponent that the test of stage 2 leaves out, and that gets `anchor_weight` "
        "under `staged`. The pool has the fixed opponents first, and then the snapshots, oldest first.",
    )
    anchor_weight: Share = Field(
        default=0.3, description="The share of the games that `staged` plays against the `anchor` in stage 2."
    )
    max_snapshots: int | None = Field(
        default=None,
        ge=1,
        description="The number of newest snapshots that can be drawn. Older ones get the weight 0. By default there "
        "is no limit.",
    )
    interval: int = Field(
        default=20,
        ge=1,
        description="The number of updates between two snapshots, for the samplers `naive`, `ratio` and `quality`.",
    )


class LeagueConfig(SamplerConfig):
    """The settings of self-play, which a config gives under `league`."""

    opponents: Annotated[tuple[str, ...], OneOrMany] = Field(
        default=("dispatch",),
        description="The fixed opponents, as rules, run folders or checkpoint files. The learner plays against these "
        "and against frozen snapshots of itself.",
    )
    max_snapshots: int | None = Field(
        default=20, ge=1, description="The number of newest snapshots that can be drawn. Older ones get the weight 0."
    )
