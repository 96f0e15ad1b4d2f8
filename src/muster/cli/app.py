"""The `muster` command. Each subcommand makes one call of the Python API, and prints the result."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from muster.api import compiling, experiments, live, plans, runs, serving, simulating
from muster.cli import printing
from muster.cli.commands import Command
from muster.cli.flags import split_settings
from muster.files.errors import BrokenPlan, InputError
from muster.interruption import FAILED, INTERRUPTED, run_as_program
from muster.progress import notice

BAD_INPUT = 2  # an exit status

COMMANDS = (
    Command(plans.plan, printing.plan),
    Command(plans.check, printing.verdict, positional=2),
    Command(plans.show, printing.written, positional=2),
    Command(live.dispatch, printing.nothing, positional=0),
    Command(serving.serve, printing.nothing),
    Command(serving.close, printing.closing, positional=2),
    Command(simulating.simulate, printing.rehearsal),
    Command(experiments.generate, printing.scenarios, positional=0, required=("output",)),
    Command(experiments.evaluate, printing.evaluation),
    Command(experiments.study, printing.study),
    Command(runs.train, printing.run),
    Command(runs.league, printing.run, flags_of=runs.train),
    Command(runs.curves, printing.written),
    Command(runs.export, printing.written),
    Command(compiling.compile, printing.nothing, positional=0),
)

app = App(
    name="muster",
    help="Decides which robots team up for which task, and when.",
    version=lambda: version("muster-mrta"),
    default_parameter=Parameter(negative=()),
    help_format="markdown",
)
for each in COMMANDS:
    app.command(each.for_the_shell(), name=each.function.__name__)


def run(tokens: Sequence[str]) -> int:
    """Runs a command line, and returns its exit status."""
    try:
        tokens, settings = split_settings(app, tokens)
        command, bound, unparsed = app.parse_args(tokens, exit_on_error=False, print_error=False)
        status = command(*bound.args, **bound.kwargs, **dict.fromkeys(unparsed, settings))
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # A reader such as `head` has closed the pipe.
        # Without this, Python would fail again when it flushes stdout on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (InputError, CycloptsError) as error:
        notice(f"error: {error}")
        return printing.BROKEN_RULE if isinstance(error, BrokenPlan) else BAD_INPUT
    except (OSError, ArithmeticError, MemoryError) as error:
        notice(f"error: {error}")
        return FAILED
    except KeyboardInterrupt as interrupt:
        notice(str(interrupt) or "Interrupted.")
        return INTERRUPTED


def main() -> None:
    gc.set_threshold(100_000)  # The default would scan the many objects of a large scenario again and again.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot encode letters outside its code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run_as_program(lambda: run(sys.argv[1:])))
