# Does HATT gain from reading each task's members? Two cells and two seeds.
base: {world: delivery, minutes: 1, validation: {episodes: 32, times: 3}}
axes:
  network.members: [false, true]
seeds: [0, 1]
evaluate: {split: validation, eval_seed: 1, eval_episodes: 64}
baselines: [dispatch]
