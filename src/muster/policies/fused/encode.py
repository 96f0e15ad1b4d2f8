"""`packed.Encoder`: takes each block of a table's real rows through all layers while it is in the cache."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from muster.arithmetic import Array
from muster.policies.fused.vectors import (
    Lanes,
    accumulate,
    activate,
    add_scaled,
    arrays,
    block_length,
    fused,
    lanes_of,
    through_activation,
)

Layers = tuple[Array, ...]


@fused
def _pick(table: Array, slots: Array) -> Array:
    picked = np.empty((len(slots), table.shape[1]), table.dtype)
    for row in range(len(slots)):
        slot = slots[row]
        for column in range(table.shape[1]):
            picked[row, column] = table[slot, column]
    return picked


@fused
def _forward(lanes: Lanes, weights: Layers, biases: Layers, hidden: Layers, table: Array, slots: Array) -> None:
    length, transposed = block_length(table.shape[1], len(lanes)), [weight.T.copy() for weight in weights]
    for first in range(0, len(slots), length):
        block = slice(first, first + length)
        inputs = _pick(table, slots[block])
        for layer in range(len(weights)):
            outputs, bias = np.dot(inputs, transposed[layer], hidden[layer][block]), biases[layer]
            for row in range(len(outputs)):
                add_scaled(outputs[row], 1.0, bias, lanes)
            activate(outputs)
            inputs = outputs


@fused
def _backward(lanes: Lanes, saved: Any, d_weights: Layers, d_biases: Layers, d_outputs: Array) -> None:
    table, slots, weights, hidden = saved
    length = block_length(table.shape[1], len(lanes))
    for first in range(0, len(slots), length):
        block = slice(first, first + length)
        d_layer = d_outputs[block].copy()
        for layer in range(len(weights) - 1, -1, -1):
            through_activation(d_layer, hidden[layer][block])
            inputs = hidden[layer - 1][block] if layer else _pick(table, slots[block])
            accumulate(d_weights[layer], d_layer.T @ inputs)
            d_bias = d_biases[layer]
            for row in range(len(d_layer)):
                add_scaled(d_bias, 1.0, d_layer[row], lanes)
            if layer:
                d_layer = d_layer @ weights[layer]


class FusedEncode(torch.autograd.Function):
    """Takes a table [rows, C], the slots to pick [P], and each layer's weight and bias. Gives [P, width]."""

    @staticmethod
    def forward(context: Any, table: Tensor, slots: Tensor, *parameters: Tensor) -> Tensor:
        weights, biases, width = parameters[::2], parameters[1::2], len(parameters[0])
        hidden = [table.new_empty(len(slots), width) for _ in weights]
        _forward(lanes_of(width), arrays(*weights), arrays(*biases), arrays(*hidden), *arrays(table, slots))
        context.save_for_backward(*hidden)
        context.inputs = table, slots, parameters
        return hidden[-1]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (table, slots, parameters), lanes = context.inputs, lanes_of(gradients[0].shape[1])
        saved = *arrays(table, slots), arrays(*parameters[::2]), arrays(*context.saved_tensors)
        found = [torch.zeros_like(parameter) for parameter in parameters]
        _backward(lanes, saved, arrays(*found[::2]), arrays(*found[1::2]), *arrays(gradients[0]))
        return None, None, *found
