"""Trains and evaluates one job: `python -m muster.studies.worker FOLDER LEASE`, in the study's folder."""

import signal
import sys
import threading
import traceback
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from muster.files.errors import InputError
from muster.files.schema import checked
from muster.files.writing import write_atomic, write_json
from muster.interruption import FAILED, INTERRUPTED, run_as_program
from muster.progress import notice

if TYPE_CHECKING:
    from muster.evaluation.results import Evaluation


def work(folder: Path) -> int:
    # These imports take seconds, so they wait until the study is able to stop the worker.
    from muster.files.references import stand_in
    from muster.methods.options import AllOptions
    from muster.report.replay import first_replay
    from muster.runs.folder import Run
    from muster.studies.jobs import JOB, REPLAY, RESULT, Job
    from muster.studies.trial import play_trial
    from muster.training.ranks import join_ranks
    from muster.training.request import RunRequest
    from muster.training.train import plain_recipe, run_training

    job, run = Job.model_validate_json((folder / JOB).read_bytes()), Run(folder / "run")
    for name, original in job.code().items():
        if (folder / name).exists():
            stand_in(original, folder / name)
    with join_ranks() as ranks:
        run_training(RunRequest(run, job.config, (run.path / "config.yaml").exists(), force=True), plain_recipe, ranks)
    options = checked(AllOptions, threads=job.config.threads, device=job.config.device)
    play = partial(play_trial, [run], options=options, allow_code=True)  # The study itself has named that code.
    evaluation, last, tests = play(job.evaluate), run.metrics[-1], {}
    if page := first_replay(evaluation.example, evaluation.results[0].plans):
        write_atomic(folder / REPLAY, page)
    for name, trial in job.tests.items():
        try:
            tests[name] = {"trial": trial} | _figures(play(trial))
        except InputError as error:  # For example, the network may be tied to one size.
            tests[name] = {"trial": trial, "refusal": str(error)}
    training = {"curve": evaluation.results[0].curve, "speed": last["decisions"] / last["seconds"]}
    write_json(folder / RESULT, _figures(evaluation) | training | {"seconds": last["seconds"], "tests": tests})
    return 0


def _figures(evaluation: "Evaluation") -> dict[str, Any]:
    [result] = evaluation.results
    episodes = {metric: values.tolist() for metric, values in result.episodes.items()}
    return {"episodes": episodes, "calls": result.calls, "parameters": result.parameters}


def _stop_with_the_study(lease: str) -> None:
    """Sends this process SIGTERM once the study releases its lock.

    It polls, since a thread that blocks on a pipe keeps Windows from loading libraries such as SciPy's.
    """
    FileLock(lease).acquire(poll_interval=0.05)
    signal.raise_signal(signal.SIGTERM)


def main(folder: str, lease: str) -> int:
    try:
        threading.Thread(target=_stop_with_the_study, args=[lease], daemon=True).start()
        return work(Path(folder))
    except KeyboardInterrupt:
        return INTERRUPTED
    except (InputError, OSError, ArithmeticError) as error:
        notice(str(error))
    except Exception:
        traceback.print_exc()
    return FAILED


if __name__ == "__main__":
    sys.exit(run_as_program(lambda: main(*sys.argv[1:])))
