# When robots reconsider their targets: at events, at every step, or when a learned gate says so.
base: {world: delivery, decisions: 3000000, validation: {times: 3, episodes: 64}}
axes:
  schedule:
    event: {reconfiguration: event}
    every_step: {reconfiguration: every_step}
    mixture: {reconfiguration: learned, network.gate: mixture}
    switch: {reconfiguration: learned, network.gate: switch}
    hierarchical: {reconfiguration: learned, network.gate: hierarchical}
seeds: [0, 1, 2]
evaluate: {scenarios: ../data/delivery/standard}
baselines: [dispatch]
