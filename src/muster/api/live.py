"""`dispatch`: the dispatcher as a process."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from muster.api.aliases import MethodLike


def dispatch(
    *, method: MethodLike = "pretrained", seconds: float | None = None, allow_code: bool = False, schema: bool = False
) -> None:
    """Dispatch a delivery fleet: read its state from each line of stdin, as JSON, and answer on a line of stdout.

    Args:
        method: A rule, a policy, or lookahead.
        seconds: How long lookahead may think about each line. The default is 1.
        allow_code: Let a checkpoint of your own network run the file that it names.
        schema: Print the JSON Schema of the lines instead.
    """
    from muster.files.writing import json_text
    from muster.live.dispatcher import Dispatcher
    from muster.live.lines import answers, json_schema

    if schema:
        print(json_text(json_schema()), end="")
        return
    for answer in answers(Dispatcher(method, seconds=seconds, allow_code=allow_code), sys.stdin.buffer):
        print(answer, flush=True)
