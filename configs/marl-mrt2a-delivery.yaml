# The recipe of MARL-MRT2A on the delivery world, as users of DelivCoal run it.
world: delivery
env: {limit: 750}
policy: unet
reconfiguration: every_step  # target revision
order: simultaneous
decode: sample
network:
  width: 8
  normalisation: batch
  critic: image
  critic_width: 50
  images: {layout: compact, share_intention: path}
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
  discount_per: turn
  n_steps: 5
  bootstrap: true
  target_critic: 200
  standardise_rewards: true
  normalise_values: false
  normalise_advantages: false
  value_clip: 0
  train_on: changes
validation: {episodes: 8, times: 10}
updates: 3000
