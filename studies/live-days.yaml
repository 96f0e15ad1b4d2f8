# Does reconsidering pay on days with arrivals, overruns and outages?
base: {world: schedule, family: live-day, decisions: 1000000, validation: {times: 2}}
axes:
  schedule:
    event: {}
    mixture: {reconfiguration: learned, network.gate: mixture}
    switch: {reconfiguration: learned, network.gate: switch}
    hierarchical: {reconfiguration: learned, network.gate: hierarchical}
seeds: [0, 1]
evaluate: {family: live-day, eval_episodes: 128}
