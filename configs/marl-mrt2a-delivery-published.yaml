# MARL-MRT2A on the delivery world, as the DelivCoal research code evaluates it. On a CPU it does not learn to deliver;
# marl-mrt2a-delivery.yaml is the nearest setting that does.
world: delivery
env: {limit: 750}
policy: unet
reconfiguration: every_step  # a target is drawn at every step
order: simultaneous
decode: sample
network:
  width: 8
  normalisation: batch
  critic: image
  critic_width: 50
  actions: cells
  images: {layout: compact, share_intention: none, frame: robot}
mappo:
  episodes: 10
  whole_episodes: true
  turns: 750
  epochs: 4
  minibatches: 1
  pieces: 60  # of about 1,000 images: all at once would take 20 GB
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
