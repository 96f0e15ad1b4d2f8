axes:
  network.members:
  - false
  - true
base:
  mappo.episodes: 4
  mappo.minibatches: 2
  mappo.turns: 8
  mappo.value_clip: 0
  network.critic_width: 8
  network.width: 8
  reinforce.group: 2
  reinforce.scenarios: 2
  scenarios: scenarios/schedule
  threads: 1
  updates: 4
  validation.episodes: 2
  validation.times: 2
  world: schedule
baselines:
- nearest
evaluate:
  scenarios: scenarios/schedule
seeds:
- 0
