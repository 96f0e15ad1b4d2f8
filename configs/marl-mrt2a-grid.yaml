# The recipe that Bezerra, Santos and Park (2025) released with MARL-MRT2A: 3 million steps.
world: grid
policy: unet
reconfiguration: every_step  # target revision; `event` turns it off
decode: sample
network: {width: 8, normalisation: batch, critic: image, critic_width: 50, idle: always, tasks_first: true}
mappo:
  episodes: 10
  turns: 100
  epochs: 4
  minibatches: 1
  learning_rate: 5.0e-4
  decay: false
  max_gradient_norm: 10
  entropy: 0.01
  discount: 0.95
  n_steps: 5
  bootstrap: true
  target_critic: 200
  standardise_rewards: true
  normalise_values: false
  normalise_advantages: false
  value_clip: 0
  train_on: changes
validation: {episodes: 90, times: 60}
updates: 3000
