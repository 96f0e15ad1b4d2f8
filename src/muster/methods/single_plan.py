"""Makes, checks and saves the plan of one scenario, even if a signal cuts the work short."""

from collections.abc import Callable
from contextlib import nullcontext

from muster.files.claims import OutputFile
from muster.files.schema import Schema, Seed
from muster.interruption import deferred_interrupts
from muster.methods.method import Method
from muster.problems.kinds import ProblemKind
from muster.problems.measured import Measured
from muster.problems.plan import Plan, PlannedScenario, misreported
from muster.problems.scenario import Scenario
from muster.progress import notice


class Seeded(Schema):
    seed: Seed = 0


def plan_and_save(
    method: Method,
    kind: ProblemKind,
    scenario: Scenario,
    seed: int,
    output: OutputFile | None,
    content: Callable[[Plan, str], str | bytes],
) -> Plan:
    """Returns the checked plan, and writes it to `output`. `content` renders a plan for a file's suffix."""
    method.prepare(scenario)
    with deferred_interrupts() as interrupts:
        with nullcontext() if method.is_anytime else interrupts.at_once():
            plan = method.plan(scenario, seed, halted=lambda: interrupts.signal is not None)
        if isinstance(scenario, Measured) and scenario.date:
            plan = plan.model_copy(update={"date": scenario.date})
        plan._subject = PlannedScenario(scenario)
        # After a signal the command is soon ended by force, and checking a large plan could take all of that time.
        is_urgent = interrupts.signal is not None
        if output and is_urgent:
            output.write(content(plan, output.path.suffix))
        verdict = kind.check(scenario, plan)
        if not verdict.valid or misreported(plan, verdict):
            raise RuntimeError(f"{method.label} made a plan that fails its check: {verdict}")
        if output and not is_urgent:
            output.write(content(plan, output.path.suffix))
        if interrupts.is_ctrl_c():
            notice("Stopped early, with the best plan so far.")
        else:
            interrupts.pass_on(f"Stopped early. The best plan so far is in {output.path}" if output else "")
    return plan
