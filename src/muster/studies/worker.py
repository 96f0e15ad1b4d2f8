"""Trains and evaluates one job: `python -m muster.studies.worker FOLDER LEASE`, in the study's folder."""

import signal
import sys
import threading
import traceback
from pathlib import Path

from filelock import FileLock

from muster.files.errors import InputError
from muster.files.schema import checked
from muster.files.writing import write_atomic, write_json
from muster.interruption import FAILED, INTERRUPTED, run_as_program
from muster.progress import notice


def work(folder: Path) -> int:
    # These take seconds to load, and by now the study can stop the worker.
    from muster.methods.options import AllOptions
    from muster.report.replay import first_replay
    from muster.runs.folder import Run
    from muster.studies.jobs import JOB, REPLAY, RESULT, WORLD, Job
    from muster.studies.trial import play_trial
    from muster.training.ranks import join_ranks
    from muster.training.train import Request, plain_recipe, run_training
    from muster.worlds.registry import stand_in

    job, run = Job.model_validate_json((folder / JOB).read_bytes()), Run(folder / "run")
    for copy in (folder / WORLD).glob("*.py"):
        stand_in(job.config.world, copy)
    with join_ranks() as ranks:
        run_training(Request(run, job.config, (run.path / "config.yaml").exists(), force=True), plain_recipe, ranks)
    evaluation = play_trial(
        [run], job.evaluate, checked(AllOptions, threads=job.config.threads, device=job.config.device)
    )
    [result], last = evaluation.results, run.metrics[-1]
    if page := first_replay(evaluation.example, result.plans):
        write_atomic(folder / REPLAY, page)
    episodes = {metric: values.tolist() for metric, values in result.episodes.items()}
    figures = {"calls": result.calls, "curve": result.curve, "speed": last["decisions"] / last["seconds"]}
    write_json(folder / RESULT, {"episodes": episodes} | figures)
    return 0


def _stop_with_the_study(lease: str) -> None:
    """It polls, since a thread that blocks on a pipe keeps Windows from loading libraries such as scipy's."""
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
