"""The spatial action map of MARL-MRT2A (Bezerra, Santos and Park, RA-L 2025), and its convolutional critic."""

import torch
from torch import Tensor, nn

from muster.policies.actor import on_offer
from muster.policies.config import NetworkConfig
from muster.policies.layers import IMPOSSIBLE, Linear, activation, masked, mlp
from muster.policies.network import Network
from muster.worlds.contract import IDLE, Layout, Needs, Observation, State

ROW_SCORER_WIDTH = 16


class Standardise(nn.GroupNorm):
    """Normalises each image by its own statistics, so that no robot's action depends on another's row."""

    def __init__(self, channels: int) -> None:
        super().__init__(1, channels)


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation that uses its running statistics for a batch of one, which has none of its own."""

    def forward(self, inputs: Tensor) -> Tensor:
        if len(inputs) > 1:
            return super().forward(inputs)
        return nn.functional.batch_norm(inputs, self.running_mean, self.running_var, self.weight, self.bias)


def _block(inputs: int, outputs: int, config: NetworkConfig) -> nn.Sequential:
    norm = nn.BatchNorm2d if config.normalisation == "batch" else Standardise
    convolutions = (nn.Conv2d(channels, outputs, 3, padding=1, bias=False) for channels in (inputs, outputs))
    return nn.Sequential(*(layer for each in convolutions for layer in (each, norm(outputs), nn.ReLU(inplace=True))))


class UNet(nn.Module):
    """Halves the image and doubles the width for as long as a side of 2 remains, and comes back up to one channel."""

    def __init__(self, shape: tuple[int, int, int], config: NetworkConfig) -> None:
        super().__init__()
        channels, side, _ = shape
        widths = [config.width << level for level in range(side.bit_length() - 2)]
        self.bottom_width = config.width << len(widths)
        self.first = _block(channels, config.width, config)
        self.downs = nn.ModuleList(_block(width, 2 * width, config) for width in widths)
        self.upsamplers = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, stride=2) for width in widths[::-1])
        self.ups = nn.ModuleList(_block(2 * width, width, config) for width in widths[::-1])
        self.last = nn.Conv2d(config.width, 1, 1)

    def descend(self, image: Tensor) -> list[Tensor]:
        levels = [self.first(image.contiguous(memory_format=torch.channels_last))]
        for down in self.downs:
            levels.append(down(nn.functional.max_pool2d(levels[-1], 2)))
        return levels

    def ascend(self, levels: list[Tensor]) -> Tensor:
        hidden = levels[-1]
        for upsample, up, skip in zip(self.upsamplers, self.ups, levels[-2::-1]):
            odd = skip.shape[-1] % 2
            hidden = up(torch.cat([skip, nn.functional.pad(upsample(hidden), (0, odd, 0, odd))], 1))
        return self.last(hidden)


class ActionMap(Network):
    """Gives each row the score of its cell. A small network splits a cell's chance among the rows that share it."""

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__(config, layout, needs)
        self.unet, self.head = UNet(layout.image, config), nn.Conv2d(1, 1, 1)
        self.context_width, self.recurrent = self.unet.bottom_width, config.recurrent
        self.side, self.within_cell = layout.image[1], None
        if columns := len(layout.columns.tasks):
            self.within_cell = nn.Sequential(mlp(columns, ROW_SCORER_WIDTH), Linear(ROW_SCORER_WIDTH, 1, gain=0.1))

    def encode(self, observation: Observation) -> tuple[Tensor, list[Tensor]]:
        levels = self.unet.descend(observation.image)
        return levels[-1].mean((2, 3)), levels

    def score(self, observation: Observation, context: Tensor, encoded: list[Tensor]) -> Tensor:
        if self.recurrent:
            encoded = [*encoded[:-1], encoded[-1] + context[:, :, None, None]]
        cells, scores = observation.cell.long(), self.head(self.unet.ascend(encoded)).flatten(1)
        if self.config.agent_distance_exp != 1:
            own_cell = cells.gather(1, (observation.row_type == IDLE).int().argmax(1, keepdim=True))
            scores = scores * self.config.agent_distance_exp ** self._squared_distances(own_cell)[:, 0].sqrt()
        if self.config.current_target_factor != 1:
            current = cells.gather(1, observation.current.clamp(min=0)[:, None])
            factor = torch.where(observation.current[:, None] >= 0, self.config.current_target_factor, 1.0)
            scores = scores.scatter(1, current, scores.gather(1, current) * factor)
        if self.within_cell is None:
            return scores.gather(1, cells)
        allowed = on_offer(observation, self.config) if self.config.actions == "cells" else observation.legal
        if self.config.actions == "cells":
            scores = self._gathered_at_targets(scores, cells, allowed)
        own = self.within_cell(masked(observation.tasks, observation.tasks_mask))[..., 0]
        own = torch.where(allowed, own.clamp(-10, 10), IMPOSSIBLE)
        totals = torch.zeros_like(scores).scatter_add(1, cells, own.exp()).gather(1, cells)
        return scores.gather(1, cells) + own - totals.clamp(min=1e-12).log()

    def _squared_distances(self, cells: Tensor) -> Tensor:
        """Returns the squared distance from each of the cells [D, T] to every cell of the image."""
        axis = torch.arange(self.side, device=cells.device, dtype=self.head.weight.dtype)
        across, up = ((each[..., None] - axis).square() for each in (cells // self.side, cells % self.side))
        return (across[..., :, None] + up[..., None, :]).flatten(2)

    def _gathered_at_targets(self, scores: Tensor, cells: Tensor, allowed: Tensor) -> Tensor:
        """Moves each cell's probability to the cell of the nearest allowed target, and returns the logarithms."""
        nearest = self._squared_distances(cells).masked_fill(~allowed[..., None], torch.inf).argmin(1)
        chances = torch.zeros_like(scores).scatter_add(1, cells.gather(1, nearest), scores.softmax(1))
        return chances.clamp(min=1e-30).log()


class ImageEncoder(nn.Module):
    """The encoder of the convolutional critic: a U-Net over the whole map, whose output is flattened."""

    def __init__(self, layout: Layout, config: NetworkConfig) -> None:
        super().__init__()
        self.unet, cells = UNet(layout.state_image, config), layout.state_image[1] ** 2
        norm = BatchNorm(cells) if config.normalisation == "batch" else nn.LayerNorm(cells)
        self.hidden = nn.Sequential(nn.Flatten(), norm, Linear(cells, config.critic_width), activation())

    def forward(self, state: State) -> Tensor:
        return self.hidden(self.unet.ascend(self.unet.descend(state.image - 0.5)))
