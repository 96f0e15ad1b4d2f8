"""`Agent`: the controller of one robot in a fleet that talks by radio."""

from typing import Any

from muster.api.aliases import ScenarioLike
from muster.dispatch.deliveries.agent import RobotAgent
from muster.files.errors import InputError
from muster.methods.options import AllOptions
from muster.methods.registry import PRETRAINED, MethodLike
from muster.methods.selection import method_for
from muster.problems.delivery.scenario import DeliveryScenario
from muster.problems.reading.loading import load_scenario


class Agent(RobotAgent):
    """The controller that runs on one robot of a delivery fleet with a radio.

    In each step it takes the robot's reading and the bytes that the robot has heard. It returns the robot's target and
    the bytes to broadcast, and decides as that robot does in `plan`.

    From the scenario it keeps the fleet, the depots, the radio's settings and the tasks that are there from the start.
    Of a task that is released later, it keeps only the name.

    Args:
        scenario: A delivery scenario with a `radio`. All robots must be given the same scenario.
        robot: The name of the robot that this agent controls.
        method: The rule or policy that chooses the targets. A rule or an `.onnx` file from `export` needs no torch.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names.
        settings: Config fields for the method, such as `talk={"send_every": 10}`.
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
