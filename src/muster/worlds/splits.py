"""Scenarios for training, validation and test come from separate streams, so they cannot overlap."""

from typing import Literal

Split = Literal["train", "validation", "test"]
TEST_SEED = 40_000
