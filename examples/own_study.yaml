# A network and a variant of your own, each beside Muster's, and tested on a larger fleet too.
base: {world: delivery, minutes: 2}
axes:
  idea:
    hatt: {}
    pointer: {policy: "own_policy.py:Pointer"}
    shaped: {world: "own_variant.py:Shaped"}
seeds: [0, 1]
evaluate: {eval_episodes: 32}
tests:
  larger: {env: {robots: 16, tasks: 32}, eval_episodes: 8}
baselines: [dispatch]
