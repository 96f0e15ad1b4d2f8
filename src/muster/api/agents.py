"""`Agent`: one robot of a fleet with a radio, with its method given by name."""

from typing import Any

from muster.api.aliases import ScenarioLike
from muster.dispatch.deliveries.agent import RobotAgent
from muster.files.errors import InputError
from muster.methods.choice import method_for
from muster.methods.options import AllOptions
from muster.methods.registry import PRETRAINED, MethodLike
from muster.problems.delivery.scenario import DeliveryScenario
from muster.problems.reading.loading import load_scenario


class Agent(RobotAgent):
    """Runs on one robot. Its readings and the bytes that it has heard go in; its target and the bytes to send come out.

    It decides as that robot does in `plan`. Of the scenario it keeps the fleet, the depots, the radio's settings and
    the tasks that are there from the start. Of a late task it keeps only the name.

    Args:
        scenario: A delivery scenario with a `radio`. All robots must have the same.
        robot: The name of this one.
        method: A rule or a policy. With a rule or an `.onnx` file from `export`, no torch is needed.
        allow_code: Let a checkpoint of your own network run the file that it names.
        settings: Such as `talk={"send_every": 10}`.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        robot: str,
        method: MethodLike = PRETRAINED,
        *,
        allow_code: bool = False,
        **settings: Any,
    ) -> None:
        loaded = load_scenario(scenario)
        if not (isinstance(loaded, DeliveryScenario) and loaded.radio):
            raise InputError(f"{loaded.name} has no `radio`; add one to a delivery scenario, as in `radio: true`")
        super().__init__(loaded, robot, method_for(loaded, method, AllOptions(threads=1), settings, allow_code, {}))
