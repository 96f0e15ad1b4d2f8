# When robots reconsider their targets: at events, at every step, or when a learned gate says so.
base: {format: 1, world: delivery, minutes: 2, validation: {times: 2, episodes: 32}}
axes:
  schedule:
    event: {reconfiguration: event}
    every_step: {reconfiguration: every_step, order: simultaneous, mappo.episodes: 32, mappo.turns: 64}
    mixture: {reconfiguration: learned, network.gate: mixture}
    switch: {reconfiguration: learned, network.gate: switch}
    hierarchical: {reconfiguration: learned, network.gate: hierarchical}
seeds: [0, 1, 2]
evaluate: {scenarios: ../data/delivery/standard}
baselines: [dispatch]
