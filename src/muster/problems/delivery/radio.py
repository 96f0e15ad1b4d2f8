"""The radio of a delivery scenario. The channels are those of Otte et al. (2020) and Nayak et al. (2020)."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from muster.files.schema import Invalid, NonNegative, Positive, Schema, Share, unstated

MAX_DELAY = 100
MAX_RECORDS = 5_000_000  # the limit on the records that the robots of one episode keep or have on the air


class Radio(Schema):
    """The radio over which a delivery's robots talk; its faults combine, and without any, messages arrive at once."""

    range: Positive | None = unstated(
        None, description="No message carries further than this distance. By default there is no limit."
    )
    loss: Share = unstated(0.0, description="Each listener misses each message with this chance.")
    blackout_share: Share = unstated(
        0.0, description="Each robot is cut off for this share of its time. It then neither hears nor is heard."
    )
    blackout_steps: Annotated[float, Field(ge=1, le=1e9)] = unstated(
        50.0, description="A blackout lasts this many steps on average."
    )
    delay: int = unstated(0, ge=0, le=MAX_DELAY, description="A message takes this many steps to arrive.")
    relayed: int | None = unstated(
        None,
        ge=0,
        le=10**6,
        description="A message carries at most this many records beside its sender's own and that of the task where "
        "the sender last stood. News goes first. By default there is no limit.",
    )
    budget: NonNegative | None = unstated(
        None,
        description="Each robot may send this many bytes in an episode. A robot that would send at every step spreads "
        "them out. By default there is no limit.",
    )
    sensing: NonNegative = unstated(10.0, description="Within this distance, a robot sees how much a task still lacks.")
    byte_price: NonNegative = unstated(
        0.0, description="In the reward and in the metric `cost`, 1,000 bytes cost as much as this many steps."
    )
    switch_price: NonNegative = unstated(
        0.0,
        description="In the reward and in the metric `cost`, it costs this many steps when a reconfiguration gate "
        "changes a target.",
    )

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
        """Whether bytes or changes of target have a price. Methods are then ranked by `cost`, not by makespan."""
        return bool(self.byte_price or self.switch_price)

    def require_fit(self, robots: int, rows: int, is_contested: bool, communication_range: float | None) -> None:
        """Raises a ValueError if a scenario cannot have this radio.

        That is so with two fleets (`is_contested`), with a `communication_range`, or if the robots would have to keep
        too many records. `rows` is the number of depots and tasks.
        """
        if is_contested:
            raise Invalid("a radio is for one fleet, and there are two", "radio")
        if communication_range:
            raise Invalid("with a `radio`, give the range as `radio.range`", "communication_range")
        if (records := robots * (robots + rows) * (self.delay + 2)) > MAX_RECORDS:
            advice = "use fewer robots or tasks, or a shorter `delay`"
            raise Invalid(f"the robots would keep {records:,} records; the limit is {MAX_RECORDS:,}; {advice}", "radio")


def _as_settings(given: Any) -> Any:
    """Reads `radio: true` as a perfect radio, and `radio: false` as none."""
    word = given.strip().lower() if isinstance(given, str) else given
    return {} if word is True or word in ("true", "perfect") else None if word is False or word == "false" else given


OptionalRadio = Annotated[Radio | None, BeforeValidator(_as_settings)]
