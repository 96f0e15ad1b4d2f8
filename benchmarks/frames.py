"""The time for one frame of a replay, with the browser's layout and painting.

MUSTER_DATA=... python benchmarks/frames.py
"""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import muster

FRAMES = 300
PLAY = """async frames => {
    document.getElementById("play").click();
    for (let frame = 0; frame < frames; frame++) await new Promise(requestAnimationFrame);
    document.getElementById("play").click();
}"""


def seconds_at_work(session):
    return next(
        each["value"] for each in session.send("Performance.getMetrics")["metrics"] if each["name"] == "TaskDuration"
    )


if __name__ == "__main__":
    scenario = Path(os.environ["MUSTER_DATA"], "schedule", "factory", "factory-1000-1.json")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = muster.show(scenario, muster.plan(scenario, seconds=3), output=Path(folder, "page.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        (page := browser.new_page(viewport={"width": 1280, "height": 900})).goto(file.as_uri())
        (session := page.context.new_cdp_session(page)).send("Performance.enable")
        page.evaluate(PLAY, 10)
        before = seconds_at_work(session)
        page.evaluate(PLAY, FRAMES)
        print(f"{1000 * (seconds_at_work(session) - before) / FRAMES:.1f} ms a frame on the page's thread")
