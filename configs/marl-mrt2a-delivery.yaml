# MARL-MRT2A on the delivery world: the setting nearest to marl-mrt2a-delivery-published.yaml that learns on a CPU.
world: delivery
env: {limit: 750}
policy: unet
reconfiguration: event  # departs: with a new target at every step, a robot never arrives
order: simultaneous
decode: sample
network:
  width: 8
  normalisation: batch
  critic: tables  # departs: the convolutional critic takes much of the time
  critic_width: 50
  actions: targets  # departs: if any cell can be chosen, it stops learning at about 60% of the goods
  images: {layout: compact, share_intention: none, frame: robot}
mappo:
  # The batches depart: on ten whole episodes, and only on changes of target, it stays at about 60% of the goods.
  episodes: 64
  turns: 32
  train_on: choices
  max_gradient_norm: 10
  entropy: 0.01
  decay: false
  bootstrap: true
  value_clip: 0
  # The steps depart: four small ones for each batch are too few.
  epochs: 1
  minibatches: 16
  learning_rate: 3.0e-3
  # The returns depart: a trip outlasts five turns, and the target critic is stale for 200 updates.
  # So they are by GAE, with Muster's normalised values and advantages.
  discount: 0.99
  gae_lambda: 0.97
validation: {episodes: 16, times: 3}
minutes: 15
