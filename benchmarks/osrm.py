"""Starts a real OSRM server on loopback. `.ci/run` shows how to install its programs into .venv/osrm."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

OSRM = Path(__file__).parents[1] / ".venv" / "osrm" / "osrm"


def prepared(streets, folder, profile="car"):
    """Takes a file of OpenStreetMap."""
    copy = Path(shutil.copyfile(streets, Path(folder, "map.osm.pbf")))
    lua = OSRM / "share" / "profiles" / f"{profile}.lua"
    subprocess.run([OSRM / "bin" / "osrm-extract", "-p", lua, copy], check=True, capture_output=True)
    subprocess.run([OSRM / "bin" / "osrm-contract", copy.with_name("map.osrm")], check=True, capture_output=True)
    return copy.with_name("map.osrm")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(graph, *flags, port=None):
    """Gives its address."""
    port = port or free_port()
    command = [OSRM / "bin" / "osrm-routed", "-i", "127.0.0.1", "-p", str(port), "-t", "1", *flags, graph]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
