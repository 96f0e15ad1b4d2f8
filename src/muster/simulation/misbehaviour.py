"""The ways in which a simulated fleet differs from its scenario. By default it does not."""

from pydantic import Field

from muster.files.schema import NonNegative, Positive, Schema, Seed, Share


class Misbehaviour(Schema):
    """The ways in which a simulated fleet differs from its scenario, of which there are none by default."""

    drain: Positive = Field(
        default=1.0,
        le=10,
        description="Batteries drain about so many times as fast as the scenario states. Each robot gets a factor "
        "of its own near this one.",
    )
    pace: Positive = Field(
        default=1.0,
        le=10,
        description="Ways take about so many times as long as the scenario states. Each robot gets a factor of "
        "its own near this one.",
    )
    overrun: Positive = Field(
        default=1.0, le=10, description="Tasks take so many times their stated duration, in the median."
    )
    spread: NonNegative = Field(
        default=0.0,
        le=2,
        description="Durations vary by about this share, which is the standard deviation of their logarithm. On a "
        "layout, each lane also takes longer by a random share with this mean.",
    )
    lost: float = Field(
        default=0.0,
        ge=0,
        lt=1,
        description="This share of the reports is lost. A lost `added`, `out` or `back` only comes late.",
    )
    late: Share = Field(default=0.0, description="This share of the reports comes late, and so out of order.")
    repeated: Share = Field(default=0.0, description="This share of the reports comes twice.")
    shuffled: Share = Field(default=0.0, description="This share of the lines has its reports in random order.")
    breakdowns: NonNegative = Field(
        default=0.0, le=100, description="Each robot breaks down so many times in the day, in the mean."
    )
    restarts: Share = Field(
        default=0.0, description="The dispatcher is restarted from its log before this share of the lines."
    )
    every: Positive | None = Field(
        default=None,
        description="The time between two readings of a robot. By default it is a quarter of a typical task.",
    )
    gap: NonNegative = Field(
        default=0.0, description="The least time between two lines. By default each report is sent at once."
    )
    seed: Seed = Field(default=0, description="The seed for all the random choices of the fleet.")
