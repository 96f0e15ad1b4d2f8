"""Does each tutorial from its text alone, times it, and keeps its pictures.

python scripts/tutorials.py [NAME ...]

A paragraph that ends in "as `NAME`:" is followed by that file, and each line of an `sh` block is a command.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
NAMES = ("crews", "robots", "policy", "algorithm")
BLOCK = re.compile(r"(?:as `([\w.-]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.S | re.M)
SERVERS = ("mosquitto", "node", "muster serve")  # these run until they are stopped
INSTALLED_ROBOTS = ROOT / ".venv" / "agvs" / "node_modules"
BOARD = "the board"
PICTURES = {
    "crews": {"morning.png": "morning", "later.png": "later", BOARD: "board"},
    "robots": {"shift.png": "shift", BOARD: "board"},
    "policy": {"rule.png": "rule", "curve.png": "curve", "results/report.html": "report"},
    "algorithm": {"curves.png": "curves"},
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Tutorial(ExitStack):
    """Its servers get free ports, and stop when it is closed. `adapt` may change each command."""

    def __init__(self, name, folder, adapt=str):
        super().__init__()
        self.name, self.folder, self.adapt = name, folder, adapt
        self.broker_port, self.port, self.printed = free_port(), free_port(), ""
        self.environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"}
        (folder / "examples").symlink_to(ROOT / "examples")

    def follow(self):
        for file, language, code in BLOCK.findall((ROOT / "docs" / "tutorials" / f"{self.name}.md").read_text()):
            if file:
                (self.folder / file).write_text(code)
            for line in code.splitlines() if language == "sh" else ():
                self._run(self.adapt(line).replace("18830", str(self.broker_port)))
        return self

    def _run(self, line):
        where = {"cwd": self.folder, "env": self.environment}
        if line.startswith("cd "):
            self.folder /= line[3:]
        elif line == "npm install" and INSTALLED_ROBOTS.exists():
            (self.folder / "node_modules").symlink_to(INSTALLED_ROBOTS)
        elif line.startswith(SERVERS):
            port = ["--port", str(self.port)] * line.startswith("muster")
            server = self.enter_context(subprocess.Popen([*shlex.split(line), *port], **where))
            self.callback(server.kill)
        else:
            done = subprocess.run(shlex.split(line), capture_output=True, text=True, check=False, **where)
            self.printed += f"$ {line}\n{done.stdout}"
            if done.returncode:
                raise RuntimeError(f"`{line}` failed:\n{done.stdout}{done.stderr}")

    def wait_for_the_service(self, condition, seconds=180):
        ends = time.monotonic() + seconds
        while time.monotonic() < ends:
            with suppress(httpx.TransportError):
                if condition(state := httpx.get(f"http://127.0.0.1:{self.port}/api/state", trust_env=False).json()):
                    return state
            time.sleep(0.1)
        raise TimeoutError("the service has not got that far")


def screenshot(address, file):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        page.wait_for_timeout(1500)
        page.screenshot(path=file, full_page=not address.startswith("file:"))


def keep_pictures(tutorial):
    for source, name in PICTURES[tutorial.name].items():
        file = ROOT / "docs" / "pictures" / f"{tutorial.name}-{name}.png"
        if source == BOARD:
            tutorial.wait_for_the_service(lambda state: any(each.get("task") for each in state["robots"].values()))
            screenshot(f"http://127.0.0.1:{tutorial.port}", file)
        elif source.endswith(".html"):
            screenshot((tutorial.folder / source).as_uri(), file)
        else:
            shutil.copy(tutorial.folder / source, file)


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        began = time.monotonic()
        with TemporaryDirectory() as folder, Tutorial(name, Path(folder)) as tutorial:
            keep_pictures(tutorial.follow())
            if name == "robots":
                tutorial.wait_for_the_service(lambda state: not state["open"])
            print(f"{tutorial.printed}\nThe tutorial {name} took {time.monotonic() - began:.0f} s.\n")
