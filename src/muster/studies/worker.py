"""Trains and evaluates one job: `python -m muster.studies.worker FOLDER`, in the study's folder."""

import os
import signal
import sys
import threading
from pathlib import Path

from muster.evaluation.evaluate import evaluate
from muster.files.errors import InputError
from muster.files.writing import write_json
from muster.report.show import save_replay
from muster.runs.folder import Run
from muster.studies.jobs import JOB, RESULT, Job
from muster.training.train import plain_recipe, run_training


def work(folder: Path) -> None:
    job, run = Job.model_validate_json((folder / JOB).read_bytes()), Run(folder / "run")
    run_training(run, job.config, plain_recipe, resuming=(run.path / "config.yaml").exists(), force=True)
    evaluation = evaluate(run, threads=job.config.threads, device=job.config.device, **job.evaluate)
    [result], last = evaluation.results, run.metrics[-1]
    save_replay(evaluation.example, result.plans, folder / "replay.html")
    episodes = {metric: values.tolist() for metric, values in result.episodes.items()}
    figures = {"calls": result.calls, "curve": result.curve, "speed": last["decisions"] / last["seconds"]}
    write_json(folder / RESULT, {"episodes": episodes} | figures)


def _stop_with_the_study() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_the_study, daemon=True).start()
    try:
        work(Path(sys.argv[1]))
    except (InputError, OSError, ArithmeticError, KeyboardInterrupt) as error:
        sys.exit(str(error))
