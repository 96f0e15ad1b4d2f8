"""The ways in which a simulated fleet differs from its scenario. By default it does not."""

from pydantic import Field

from muster.files.schema import NonNegative, Positive, Schema, Seed, Share


class Misbehaviour(Schema):
    drain: Positive = Field(default=1.0, le=10)  # times the stated use of a battery
    pace: Positive = Field(default=1.0, le=10)  # times the stated time of a way
    overrun: Positive = Field(default=1.0, le=10)  # times the stated duration of a task, in the median
    spread: NonNegative = Field(default=0.0, le=2)  # of the logarithm of that
    lost: float = Field(default=0.0, ge=0, lt=1)  # shares of the reports
    late: Share = 0.0
    repeated: Share = 0.0
    shuffled: Share = 0.0  # of the lines
    breakdowns: NonNegative = Field(default=0.0, le=100)  # for each robot, in the mean
    restarts: Share = 0.0  # of the lines, before which the dispatcher is restarted
    every: Positive | None = None  # the time between two readings of a robot
    gap: NonNegative = 0.0  # the least time between two lines
    seed: Seed = 0
