"""The settings of self-play."""

from typing import Annotated, Literal

from pydantic import Field

from muster.files.schema import OneOrMany, Schema, Share

SamplerName = Literal["latest", "naive", "ratio", "quality", "win_rate", "variance", "staged"]


class SamplerConfig(Schema):
    sampler: SamplerName = "staged"
    window: int = Field(100, ge=1, le=100_000, description="Results kept for each opponent.")
    recent_window: int = Field(200, ge=1, le=100_000, description="Games in the test of stage 2.")
    min_win_rate: Share = 0.6
    latest_weight: Share = 0.5
    anchor: int | None = Field(None, ge=0, description="The index of an opponent with a fixed weight in stage 2.")
    anchor_weight: Share = 0.3
    max_snapshots: int | None = Field(None, ge=1, description="Older snapshots get weight 0.")
    interval: int = Field(20, ge=1, description="Updates between the snapshots of naive, ratio and quality.")


class LeagueConfig(SamplerConfig):
    opponents: Annotated[tuple[str, ...], OneOrMany] = Field(
        ("dispatch",), description="Fixed ones: rules, runs or checkpoints."
    )
    max_snapshots: int | None = Field(20, ge=1, description="Older snapshots get weight 0.")
