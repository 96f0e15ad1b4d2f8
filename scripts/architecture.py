"""Draws the picture of docs/architecture.md."""

from pathlib import Path

import matplotlib.pyplot as plt

# Each row may import only the rows below it.
ROWS = [
    {"cli": "flags and printing", "api": "one function for each command"},
    {"service": "HTTP, board, VDA 5050", "studies": "many runs", "selfplay": "the league"},
    {"report": "pages and pictures", "interop": "PettingZoo and ONNX", "training": "MAPPO, REINFORCE, QMIX"},
    {"dispatch": "runs a live day", "simulation": "a fleet that misbehaves", "evaluation": "paired statistics"},
    {"methods": "rules, policies and planners", "runs": "configs and checkpoints"},
    {"planning": "searches", "policies": "networks", "worlds": "batched simulators"},
    {"problems": "scenarios, plans and checkers", "kernels": "compiling with Numba"},
    {"files": "YAML, sheets and atomic writes", "migration": "older stored formats"},
]
FOR_FLEETS = ("service", "dispatch", "simulation", "planning")
FOR_LEARNING = ("studies", "selfplay", "interop", "training", "evaluation", "runs", "policies", "worlds")
COLOURS = {"Planning and running a day": "#d6e6f7", "Learning": "#fde7c8", "Both": "#e9e9e9"}


def main():
    figure, axes = plt.subplots(figsize=(9, 6.4), layout="constrained")
    fleets, learning, both = COLOURS.values()
    for height, row in enumerate(reversed(ROWS)):
        width = 1 / len(row)
        for place, (folder, job) in enumerate(row.items()):
            colour = fleets if folder in FOR_FLEETS else learning if folder in FOR_LEARNING else both
            axes.add_patch(plt.Rectangle((place * width + 0.005, height + 0.06), width - 0.01, 0.88, color=colour))
            axes.text((place + 0.5) * width, height + 0.56, folder, ha="center", weight="bold", family="monospace")
            axes.text((place + 0.5) * width, height + 0.22, job, ha="center")
    axes.annotate("", (-0.02, 0.1), (-0.02, len(ROWS) - 0.1), arrowprops={"arrowstyle": "->"})
    axes.text(-0.045, len(ROWS) / 2, "imports", rotation=90, va="center")
    axes.set(xlim=(-0.06, 1), ylim=(0, len(ROWS)))
    axes.axis("off")
    keys = [plt.Rectangle((0, 0), 1, 1, color=colour) for colour in COLOURS.values()]
    figure.legend(keys, COLOURS, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "pictures" / "architecture.png", dpi=100)


if __name__ == "__main__":
    main()
