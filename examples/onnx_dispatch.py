"""Drives the fleet of live_dispatch.py by onnxruntime, without torch.

muster export pretrained --output policy.onnx
python examples/onnx_dispatch.py policy.onnx
"""

import sys

import onnxruntime
from live_dispatch import drive

from muster import Dispatcher


def main(path):
    dispatcher, graph = Dispatcher(path), onnxruntime.InferenceSession(path)

    def decide(state):
        """As `dispatcher.decide`, but the graph runs here. It could as well run on each robot."""
        for name in dispatcher.due(state):
            action, _, *memory = graph.run(None, dispatcher.inputs(state, name))
            target = dispatcher.targets(state)[action[0]]
            dispatcher.record(state, name, target, *memory)
            yield name, target  # which is in the state before the next robot chooses

    return drive(decide)


if __name__ == "__main__":
    main(sys.argv[1])
