"""The settings of the built-in trainers."""

from typing import Literal, Self

from pydantic import Field, model_validator

from muster.files.schema import Invalid, NonNegative, Positive, Schema, Share, unstated

# The descriptions of the settings that several trainers declare, each with its own default.
LEARNING_RATE = "The optimiser's learning rate at the start of the run."
ENTROPY = "The weight of the entropy bonus, which keeps the policy exploring."
EPISODES = "The number of episodes that are played side by side."
TURNS = "The number of turns that each episode plays for one update."
OPTIMISER = (
    "The optimiser: `adam`, or `soap` (Vyas et al., 2024), which is Adam in the eigenbasis of each "
    "weight matrix's gradients. SOAP learns as much from fewer and larger steps, which a CPU takes "
    "faster."
)


class Optimisation(Schema):
    """The settings of the optimiser and of the loss that the built-in trainers share."""

    learning_rate: Positive = Field(default=5e-3, description=LEARNING_RATE)
    entropy: NonNegative = Field(default=0.05, description=ENTROPY)
    decay: bool = Field(
        default=True,
        description="Whether the learning rate and the entropy bonus fall linearly to zero over the budget.",
    )
    optimiser: Literal["adam", "soap"] = Field(
        default="adam",
        description=OPTIMISER,
    )
    weight_decay: NonNegative = Field(
        default=0.0, description="The strength of the weight decay, which is decoupled from the gradient as in AdamW."
    )
    adam_epsilon: Positive = Field(
        default=1e-5, description="The small constant in the denominator of Adam's step. SOAP uses it too."
    )
    max_gradient_norm: Positive = Field(
        default=1.0, description="The norm to which the gradient is clipped before each step."
    )
    chunk: int = Field(
        default=8,
        ge=1,
        description="The number of consecutive decisions of one robot that a recurrent network trains on at once.",
    )
    utility_weight: NonNegative = Field(
        default=0.1, description="The weight of the auxiliary loss of `network.utility_head`."
    )
    gate_rate: Share = Field(
        default=0.1,
        description="The mean chance of reconsidering, toward which a regulariser pulls a `hierarchical` gate.",
    )
    gate_weight: NonNegative = Field(
        default=1.0, description="The weight of the regulariser that pulls a `hierarchical` gate toward `gate_rate`."
    )
    gate_entropy: NonNegative = Field(
        default=1.0,
        description="The factor on the entropy bonus for the decisions in which only the gate is asked. A bonus "
        "pushes a gate open, so the presets for `reconfiguration: learned` set this to 0.",
    )


class MappoConfig(Optimisation):
    """The settings of the trainers `mappo` (Yu et al., 2022) and `ippo` (de Witt et al., 2020), given under `mappo`."""

    episodes: int = Field(default=256, ge=1, le=65_536, description=EPISODES)
    turns: int = Field(default=32, ge=1, le=10_000, description=TURNS)
    whole_episodes: bool = unstated(
        False,
        description="Whether each update plays new episodes to their end, for at most `turns` turns, instead of "
        "continuing the last ones. It does not work with `ippo`, or with a reward for each robot.",
    )
    epochs: int = Field(default=1, ge=1, description="The number of passes over the experience of each update.")
    minibatches: int = Field(
        default=16, ge=1, description="The number of minibatches, and so of gradient steps, in each epoch."
    )
    pieces: int = unstated(
        1,
        ge=1,
        description="The number of parts over which the actor's gradient of a minibatch is summed. More parts take "
        "less memory.",
    )
    critic_learning_rate: Positive | None = Field(
        default=None, description="The critic's own learning rate. The default is `learning_rate`."
    )
    send_gate_learning_rate: Positive = unstated(
        0.1, description="The learning rate of the send gate, which is trained with `talk.learned`."
    )
    critic_stride: int = Field(
        default=1, ge=1, le=1024, description="The critic learns from one in this many turns, which saves time."
    )
    clip: Positive = Field(
        default=0.2,
        description="PPO's clipping range. The loss gains nothing from moving the ratio of an action's new and old "
        "probability further than this from 1.",
    )
    value_clip: NonNegative = Field(
        default=0.5,
        description="The clipping range of the critic's values, in standard deviations of the return. A value of 0 "
        "turns the clipping off.",
    )
    discount: Share = Field(
        default=0.9997,
        description="The discount factor of the rewards. It counts for each unit of time, unless `discount_per` is "
        "`turn`.",
    )
    gae_lambda: Share = Field(
        default=0.985,
        description="The lambda of generalised advantage estimation (GAE). It counts for each unit of time, unless "
        "`discount_per` is `turn`.",
    )
    n_steps: int | None = Field(
        default=None,
        ge=1,
        le=10_000,
        description="The number of turns over which returns are summed, in place of GAE. It does not work with "
        "`ippo`, or with a reward for each robot.",
    )
    target_critic: int | None = Field(
        default=None,
        ge=1,
        description="If it is set, returns bootstrap from a frozen copy of the critic, which is renewed after this "
        "many updates. It does not work with `ippo`, or with a reward for each robot.",
    )
    standardise_rewards: bool = Field(
        default=False,
        description="Whether rewards are standardised by their running mean and standard deviation. It does not work "
        "with `ippo`, or with a reward for each robot.",
    )
    train_on: Literal["choices", "changes"] = Field(
        default="choices",
        description="The decisions that the actor trains on: all `choices`, or only the `changes`, which leave out "
        "those that kept the target.",
    )
    thinning: Share = Field(
        default=0.0,
        description="With a value d above 0, a choice that had the chance p is trained on with the chance (1 - p) / "
        "d, and is weighted by the inverse. Sure choices teach next to nothing, so a policy that has "
        "mostly learned trains up to twice as fast.",
    )
    stagger: bool = Field(
        default=False,
        description="Whether the first episodes start at random turns. An update that is much shorter than an episode "
        "then still sees all of its phases.",
    )
    discount_per: Literal["time", "turn"] = Field(
        default="time",
        description="Whether `discount` and `gae_lambda` count for each unit of `time` or for each `turn`. Turns "
        "differ in length.",
    )
    bootstrap: bool = Field(
        default=False,
        description="Whether the critic values the state at the time limit. Otherwise the limit ends the episode, and "
        "nothing follows it.",
    )
    normalise_values: bool = Field(
        default=True,
        description="Whether the critic's targets are normalised by the running mean and standard deviation of the "
        "returns.",
    )
    normalise_advantages: bool = Field(
        default=True, description="Whether the advantages of each update are standardised."
    )


class ReinforceConfig(Optimisation):
    """The settings of the trainer `reinforce`, which learns from whole episodes without a critic."""

    learning_rate: Positive = Field(default=2e-3, description=LEARNING_RATE)
    entropy: NonNegative = Field(default=0.0, description=ENTROPY)
    scenarios: int = Field(default=8, ge=1, le=4096, description="The number of scenarios that each update plays.")
    group: int = Field(
        default=10,
        ge=1,
        le=1024,
        description="The number of times that each scenario is played. The `group` baseline needs at least 2.",
    )
    baseline: Literal["group", "greedy"] = Field(
        default="group",
        description="What each return is compared with. `group` is the mean of the plays of the same scenario (Kwon "
        "et al., 2020). `greedy` is the return of a frozen greedy copy, which is replaced when a paired "
        "test finds the learner better (Kool et al., 2019).",
    )
    challenge_every: int = Field(
        default=20,
        ge=1,
        description="The number of updates between two tests of the learner against the `greedy` baseline.",
    )

    @model_validator(mode="after")
    def _check_group(self) -> Self:
        if self.baseline == "group" and self.group < 2:
            raise Invalid("found 1; a group's mean is a baseline only for 2 plays or more", "group")
        return self


class QmixConfig(Optimisation):
    """The settings of the off-policy trainer `qmix`, whose loss has no entropy, utility or gate terms to set."""

    learning_rate: Positive = Field(default=0.02, description=LEARNING_RATE)
    optimiser: Literal["adam", "soap"] = Field(
        default="soap",
        description=OPTIMISER,
    )
    episodes: int = Field(default=256, ge=1, le=65_536, description=EPISODES)
    turns: int = Field(default=16, ge=1, le=10_000, description=TURNS)
    capacity: int = Field(
        default=32_768,
        ge=2,
        description="The number of decisions that the replay buffer keeps. A checkpoint does not hold the buffer, so "
        "a resumed run fills it anew, and differs from an unbroken one.",
    )
    minibatches: int = Field(
        default=8, ge=1, description="The number of minibatches, and so of gradient steps, in each update."
    )
    minibatch: int = Field(default=1024, ge=1, le=10**6, description="The number of turns in each minibatch.")
    n_steps: int = Field(default=16, ge=1, le=10_000, description="The number of turns over which a return is summed.")
    discount: Share = Field(default=0.995, description="The discount factor of the rewards, for each unit of time.")
    target_every: int = Field(
        default=1, ge=1, description="The number of updates between two copies of the weights to the target network."
    )
    temperature: Positive = Field(
        default=0.01,
        description="The temperature at which robots explore at the start, in standard deviations of the return.",
    )
    last_temperature: Positive = Field(
        default=0.003, description="The temperature to which exploration falls by the end of the budget."
    )

    @model_validator(mode="after")
    def _check_use(self) -> Self:
        for name in ("entropy", "chunk", "utility_weight", "gate_rate", "gate_weight", "gate_entropy"):
            if getattr(self, name) != Optimisation.model_fields[name].default:
                raise Invalid("qmix has no such term in its loss; it explores by its `temperature`", name)
        return self
