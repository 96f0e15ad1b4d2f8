# Seven networks on the delivery world, each with its presets and as many decisions as the others.
base: {world: delivery, decisions: 3000000, validation: {times: 3, episodes: 64}}
axes:
  architecture:
    hatt: {policy: hatt}
    cfm: {policy: cfm}
    mlp: {policy: mlp}
    gat: {policy: gat, network.fusion: gat}
    gat cat: {policy: gat, network.fusion: cat}
    gat gated: {policy: gat, network.fusion: gated}
    gat flat: {policy: gat, network.fusion: gat, network.head: flat}
seeds: [0, 1, 2]
evaluate: {scenarios: ../data/delivery/standard}
baselines: [dispatch]
