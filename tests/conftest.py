import gc
import os
import shutil
import signal
from pathlib import Path
from unittest import mock

import pytest
import torch
from helpers import train_briefly
from playwright.sync_api import sync_playwright

from muster.cli.app import run

# Networks here are tiny, and a second thread would only wait.
torch.set_num_threads(1)
os.environ["OMP_WAIT_POLICY"] = "passive"  # in the commands that tests start, while another test has the other core
# A shell starts its background jobs deaf to Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """All that has been imported stays, so looking through it for garbage again and again would only cost time."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def without_waiting_for_the_disk():
    """No test cuts the power."""
    with mock.patch("os.fsync"):
        yield


@pytest.fixture(scope="session")
def published():
    if "MUSTER_DATA" not in os.environ:
        pytest.skip("set MUSTER_DATA to the folder of published instances")
    return Path(os.environ["MUSTER_DATA"])


@pytest.fixture(scope="session")
def delivery_run(tmp_path_factory):
    return train_briefly(tmp_path_factory.mktemp("runs") / "brief", updates=4, validation={"times": 2})


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process, and gives its exit status and all that it printed."""

    def command(*tokens):
        status = run([str(token) for token in tokens])
        return status, "".join(capsys.readouterr())

    return command
