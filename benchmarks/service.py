"""The service under load, and under kills.

python benchmarks/service.py load [SECONDS]    # 200 robots report once a second, and 20 boards are open
python benchmarks/service.py kills [COUNT]
"""

import asyncio
import json
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from served import Served

ROBOTS, BOARDS, TASKS = 200, 20, 600


def plant(folder, robots, tasks):
    places = np.random.default_rng(0).uniform(0, 500, (robots + tasks, 2)).round(1).tolist()
    day = {"world": "schedule", "time_unit": "s", "objective": {"travel": 1, "makespan": 10}}
    day["robots"] = [{"name": f"r{n}", "position": places[n], "speed": 1} for n in range(robots)]
    day["tasks"] = [{"name": f"t{n}", "position": places[robots + n], "duration": 200} for n in range(tasks)]
    (folder / "day.json").write_text(json.dumps(day))
    return folder / "day.json", places[:robots]


class Connection:
    """A bare client, so that the clients leave the service its core."""

    async def open(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port, limit=1 << 24)
        return self

    def ask(self, path, body=None):
        content = b"" if body is None else json.dumps(body).encode()
        head = (
            f"{'POST' if content else 'GET'} /api/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}"
        )
        self.writer.write(head.encode() + b"\r\n\r\n" + content)

    async def answer(self, path, body=None):
        self.ask(path, body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        assert head.split()[1] == b"200", head
        return await self.reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))


class Load:
    def __init__(self, desk):
        self.desk, self.port = desk, desk.port
        self.times = {name: [] for name in ("reads", "answers", "to the boards' streams", "to the boards' drawings")}
        self.sent, self.stops, self.time, self.memory = {}, {}, 0.0, []

    async def robot(self, name, position):
        """It drives to its stops and works there. If an answer is slow, its next report takes another connection."""
        idle, works_until, task, began = [], None, None, time.monotonic() + random.random()

        async def report(events):
            connection, sent = idle.pop(0) if idle else await Connection().open(self.port), time.monotonic()
            await connection.answer("events", {"events": events})
            self.times["answers"].append(time.monotonic() - sent)
            idle.append(connection)

        async with asyncio.TaskGroup() as reports:
            for second in count():
                await asyncio.sleep(began + second - time.monotonic())
                events, stop = [], self.stops.get(name)
                if task and second >= works_until:
                    events, task = [{"event": "finished", "task": task}], None
                elif not task and stop and stop["leave"] <= self.time:
                    way = np.subtract(stop["position"], position)
                    position = (position + way / max(np.hypot(*way), 1)).tolist()
                    if np.hypot(*way) <= 1 and (task := stop.get("task")):
                        events, works_until = [{"event": "started", "task": task, "robots": [name]}], second + 200
                reports.create_task(report([*events, {"event": "at", "robot": name, "position": position}]))

    async def board(self, tells_the_robots):
        """It does what the board's script does, but for the drawing."""
        stream, fetcher, outdated, seen = (
            await Connection().open(self.port),
            await Connection().open(self.port),
            asyncio.Event(),
            set(),
        )

        def note(measure, text):
            for mark, sent in [*self.sent.items()][-3:]:
                if (measure, mark) not in seen and mark.encode() in text:
                    seen.add((measure, mark))
                    self.times[measure].append(time.monotonic() - sent)

        async def fetch():
            while await outdated.wait():
                outdated.clear()
                note("to the boards' drawings", await fetcher.answer("board"))

        fetching = asyncio.create_task(fetch())
        stream.ask("stream?board")
        while not fetching.done() and (line := await stream.reader.readline()):
            if line.startswith(b"event: board"):
                outdated.set()
            elif line.startswith(b'data: {"time"'):
                note("to the boards' streams", line)
                if tells_the_robots:
                    self.stops, self.time = (message := json.loads(line[6:]))["next"], message["time"]

    async def person(self):
        connection = await Connection().open(self.port)
        for number in count():
            await asyncio.sleep(random.uniform(2, 4))
            self.sent[mark := f"desk/{number}/0"] = time.monotonic()
            task = {"name": f"new{number}", "position": [random.uniform(0, 500), 250], "duration": 200}
            await connection.answer("events", {"events": [{"event": "added", "task": task, "id": mark}]})

    async def run(self, seconds, starts):
        parts = [self.robot(f"r{number}", start) for number, start in enumerate(starts)]
        parts += [*(self.board(number == 0) for number in range(BOARDS)), self.person()]
        running = asyncio.gather(*parts)
        for _ in range(10):
            await asyncio.wait([running], timeout=seconds / 10)
            if running.done():
                running.result()
            status = Path(f"/proc/{self.desk.process.pid}/status").read_text()
            self.memory.append(int(status.partition("VmRSS:")[2].split()[0]) // 1024)
        running.cancel()
        await asyncio.wait([running])
        running.exception()


def read(port, seconds):
    """In a process of its own, so that it waits only for the service."""

    async def ask_at_random():
        connection, times, ends = await Connection().open(port), [], time.monotonic() + seconds
        while time.monotonic() < ends:
            await asyncio.sleep(random.expovariate(20))
            began = time.monotonic()
            await connection.answer(random.choice(["state", f"robots/r{random.randrange(ROBOTS)}"]))
            times.append(time.monotonic() - began)
        return times

    return asyncio.run(ask_at_random())


def load(seconds=600):
    with tempfile.TemporaryDirectory() as folder:
        scenario, starts = plant(Path(folder), ROBOTS, TASKS)
        with Served(scenario) as desk, ProcessPoolExecutor(1) as pool:
            reads = pool.submit(read, desk.port, float(seconds))
            asyncio.run((measured := Load(desk)).run(float(seconds), starts))
            measured.times["reads"] = reads.result()
            print(desk.get("board")["counts"])
    for name, times in measured.times.items():
        median, slow, slowest = 1000 * np.percentile(times, [50, 99, 100])
        print(
            f"{name}: {len(times):,}, median {median:.0f} ms, 99th percentile {slow:.0f} ms, at most {slowest:.0f} ms"
        )
    print("MB after each tenth:", *measured.memory)


def kills(times=50):
    acknowledged, numbers = set(), count()

    def add_jobs(_):
        with suppress(httpx.HTTPError, RuntimeError):
            for name in (f"new{number}" for number in numbers):
                if "rejected" not in desk.send(
                    {"event": "added", "task": {"name": name, "position": [1, 1], "duration": 1}}
                ):
                    acknowledged.add(name)

    with tempfile.TemporaryDirectory() as folder, Served(plant(Path(folder), 5, 5)[0], "--iterations", 5) as desk:
        lost = set()
        for _ in range(int(times)):
            with ThreadPoolExecutor(4) as pool:
                pool.map(add_jobs, range(4))
                time.sleep(random.uniform(0.02, 0.4))
                desk.process.kill()
            desk.restart()
            lost |= acknowledged - set(desk.get("state")["open"])
    print(f"{times} kills: {len(acknowledged):,} events were acknowledged, and {len(lost)} of them lost")


if __name__ == "__main__":
    {"load": load, "kills": kills}[sys.argv[1]](*sys.argv[2:])
