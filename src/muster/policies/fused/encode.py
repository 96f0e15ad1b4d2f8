"""`packed.Encoder`: takes each block of a table's real rows through all layers while it is in the cache."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from muster.arithmetic import Array
from muster.policies.fused.products import BLOCK, add_product
from muster.policies.fused.vectors import (
    Lanes,
    activate,
    add_scaled,
    arrays,
    copy_row,
    fused,
    lanes_of,
    through_activation,
)

Layers = tuple[Array, ...]


@fused
def _pick(table: Array, slots: Array, columns: Lanes) -> Array:
    picked = np.empty((len(slots), len(columns)), table.dtype)
    for row in range(len(slots)):
        copy_row(picked[row], table[slots[row]], columns)
    return picked


@fused
def _forward(lanes: Lanes, columns: Lanes, weights: Layers, biases: Layers, hidden: Layers, given: Any) -> None:
    (table, slots), transposed = given, [weight.T.copy() for weight in weights]
    for first in range(0, len(slots), BLOCK):
        block = slice(first, first + BLOCK)
        inputs = _pick(table, slots[block], columns)
        for layer in range(len(weights)):
            outputs, bias = hidden[layer][block], biases[layer]
            for row in range(len(outputs)):
                copy_row(outputs[row], bias, lanes)
            add_product(outputs, inputs, transposed[layer], lanes)
            activate(outputs)
            inputs = outputs


@fused
def _backward(lanes: Lanes, columns: Lanes, saved: Any, d_transposed: Layers, d_biases: Layers, d_last: Array) -> None:
    table, slots, weights, hidden = saved
    for first in range(0, len(slots), BLOCK):
        block = slice(first, first + BLOCK)
        d_layer = d_last[block].copy()
        for layer in range(len(weights) - 1, -1, -1):
            through_activation(d_layer, hidden[layer][block])
            inputs = hidden[layer - 1][block] if layer else _pick(table, slots[block], columns)
            add_product(d_transposed[layer], inputs.T, d_layer, lanes)
            d_bias = d_biases[layer]
            for row in range(len(d_layer)):
                add_scaled(d_bias, 1.0, d_layer[row], lanes)
            if layer:
                d_outputs, d_layer = d_layer, np.zeros_like(d_layer)
                add_product(d_layer, d_outputs, weights[layer], lanes)


class FusedEncode(torch.autograd.Function):
    """Takes a table [rows, C], the slots to pick [P], and each layer's weight and bias. Gives [P, width]."""

    @staticmethod
    def forward(context: Any, table: Tensor, slots: Tensor, *parameters: Tensor) -> Tensor:
        weights, biases, width = parameters[::2], parameters[1::2], len(parameters[0])
        hidden = [table.new_empty(len(slots), width) for _ in weights]
        lanes = lanes_of(width), lanes_of(table.shape[1])
        _forward(*lanes, arrays(*weights), arrays(*biases), arrays(*hidden), arrays(table, slots))
        context.save_for_backward(*hidden)
        context.inputs = table, slots, parameters
        return hidden[-1]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        table, slots, parameters = context.inputs
        lanes = lanes_of(gradients[0].shape[1]), lanes_of(table.shape[1])
        saved = *arrays(table, slots), arrays(*parameters[::2]), arrays(*context.saved_tensors)
        found = [parameter.new_zeros(parameter.shape[::-1]) for parameter in parameters]
        _backward(*lanes, saved, arrays(*found[::2]), arrays(*found[1::2]), *arrays(gradients[0]))
        return None, None, *(each.t().contiguous() for each in found)
