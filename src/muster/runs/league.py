"""The settings of self-play."""

from typing import Annotated, Literal

from pydantic import Field

from muster.files.schema import OneOrMany, Schema, Share

SamplerName = Literal["latest", "naive", "ratio", "quality", "win_rate", "variance", "staged"]


class SamplerConfig(Schema):
    sampler: SamplerName = "staged"
    window: int = Field(default=100, ge=1, le=100_000, description="Results kept for each opponent.")
    recent_window: int = Field(default=200, ge=1, le=100_000, description="Games in the test of stage 2.")
    min_win_rate: Share = 0.6
    latest_weight: Share = 0.5
    anchor: int | None = Field(
        default=None, ge=0, description="The index of an opponent with a fixed weight in stage 2."
    )
    anchor_weight: Share = 0.3
    max_snapshots: int | None = Field(default=None, ge=1, description="Older snapshots get weight 0.")
    interval: int = Field(default=20, ge=1, description="Updates between the snapshots of naive, ratio and quality.")


class LeagueConfig(SamplerConfig):
    opponents: Annotated[tuple[str, ...], OneOrMany] = Field(
        default=("dispatch",), description="Fixed ones: rules, runs or checkpoints."
    )
    max_snapshots: int | None = Field(default=20, ge=1, description="Older snapshots get weight 0.")
