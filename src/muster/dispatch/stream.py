"""Answers each line of JSON with a line of JSON. A bad line gets an error, and does not stop the stream."""

import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from muster.files.documents import MAX_BYTES
from muster.files.errors import InputError, brief

Respond = Callable[[dict[str, Any]], dict[str, Any]]


def answers_to(respond: Respond, stream: BinaryIO, keys: str) -> Iterator[str]:
    """Yields an answer for each line that is not blank. `keys` names the keys of a line, for an error message."""
    while line := stream.readline(MAX_BYTES):
        if len(line) == MAX_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_BYTES)
            yield json.dumps({"error": f"the line is longer than the limit of {MAX_BYTES:,} bytes"})
        elif line.strip():
            yield json.dumps(_answer(respond, line, keys))


def _answer(respond: Respond, line: bytes, keys: str) -> dict[str, Any]:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        return {"error": f"the line is not JSON: {error}"}
    if not isinstance(data, dict):
        return {"error": f"found {brief(data)}; expected an object with {keys}"}
    answer = {"id": data["id"]} if isinstance(data.get("id"), str | int) else {}
    try:
        return answer | respond(data)
    except InputError as error:
        return answer | {"error": str(error)}
    except OSError as error:  # a full disk
        return answer | {"error": f"the line does not count, since it could not be written down: {error}"}
