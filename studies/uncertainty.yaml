# The schedules of reconfiguration.yaml where there is more to find out on the way: travel is noisy, and robots hear only those near them.
base:
  world: delivery
  env: {travel_noise: 0.5, communication_range: 30}
  decisions: 3000000
  validation: {times: 3, episodes: 64}
axes:
  schedule:
    event: {reconfiguration: event}
    every_step: {reconfiguration: every_step}
    mixture: {reconfiguration: learned, network.gate: mixture}
    switch: {reconfiguration: learned, network.gate: switch}
    hierarchical: {reconfiguration: learned, network.gate: hierarchical}
seeds: [0, 1, 2]
evaluate: {env: {travel_noise: 0.5, communication_range: 30}, eval_episodes: 128}
baselines: [dispatch]
