# Six networks on the delivery world.
base: {format: 1, world: delivery, minutes: 2, validation: {times: 3, episodes: 64}}
axes:
  architecture:
    hatt: {policy: hatt}
    cfm: {policy: cfm, mappo.learning_rate: 1.0e-3}
    mlp: {policy: mlp, mappo.learning_rate: 1.0e-3}
    gat: {policy: gat, network.fusion: gat, mappo.learning_rate: 1.0e-3}
    gat cat: {policy: gat, network.fusion: cat, mappo.learning_rate: 1.0e-3}
    gat gated: {policy: gat, network.fusion: gated, mappo.learning_rate: 1.0e-3}
seeds: [0, 1, 2]
evaluate: {scenarios: ../data/delivery/standard}
baselines: [dispatch]
