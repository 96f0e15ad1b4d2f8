"""The radio of a delivery scenario. The channels are those of Otte et al. (2020) and Nayak et al. (2020)."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from muster.files.schema import Invalid, NonNegative, Positive, Schema, Share, unstated

MOST_DELAY = 100
MOST_RECORDS = 5_000_000  # that the robots of one episode believe, or have on the air


class Radio(Schema):
    """Its channels combine. With none of them, every message arrives at once."""

    range: Positive | None = unstated(None, description="No message carries further.")
    loss: Share = unstated(0.0, description="The chance that one listener misses one message.")
    blackout_share: Share = unstated(0.0, description="The share of its time for which a robot is cut off.")
    blackout_steps: Annotated[float, Field(ge=1, le=1e9)] = unstated(50.0, description="The mean length of that.")
    delay: int = unstated(0, ge=0, le=MOST_DELAY, description="The steps that a message takes.")
    relayed: int | None = unstated(None, ge=0, le=10**6, description="The most other records in a message.")
    budget: NonNegative | None = unstated(None, description="The bytes that each robot may send in an episode.")
    sensing: NonNegative = unstated(10.0, description="Within this distance, a robot sees what is left of a task.")
    byte_price: NonNegative = unstated(0.0, description="The steps that 1,000 bytes cost in the reward.")
    switch_price: NonNegative = unstated(0.0, description="The steps that it costs when a gate changes a target.")

    @model_validator(mode="after")
    def _check_blackouts(self) -> Self:
        most = self.blackout_steps / (self.blackout_steps + 1)
        if most < self.blackout_share < 1:
            problem = f"found {self.blackout_share:g}, but blackouts of {self.blackout_steps:g} steps"
            raise Invalid(f"{problem} can fill at most {most:.3g} of the time; make them longer", "blackout_share")
        return self

    @property
    def is_perfect(self) -> bool:
        """Whether every robot hears at once all that any other knows."""
        has_a_limit = any(each is not None for each in (self.range, self.relayed, self.budget))
        return not (has_a_limit or self.loss or self.blackout_share or self.delay)

    @property
    def has_prices(self) -> bool:
        return bool(self.byte_price or self.switch_price)

    def require_fit(self, robots: int, rows: int, is_contested: bool, communication_range: float | None) -> None:
        if is_contested:
            raise Invalid("a radio is for one fleet, and there are two", "radio")
        if communication_range:
            raise Invalid("with a `radio`, give the range as `radio.range`", "communication_range")
        if (records := robots * (robots + rows) * (self.delay + 2)) > MOST_RECORDS:
            advice = "use fewer robots or tasks, or a shorter `delay`"
            raise Invalid(
                f"the robots would keep {records:,} records; the limit is {MOST_RECORDS:,}; {advice}", "radio"
            )


def _as_settings(given: Any) -> Any:
    """`radio: true` is a perfect one."""
    word = given.strip().lower() if isinstance(given, str) else given
    return {} if word is True or word in ("true", "perfect") else None if word is False or word == "false" else given


OptionalRadio = Annotated[Radio | None, BeforeValidator(_as_settings)]
