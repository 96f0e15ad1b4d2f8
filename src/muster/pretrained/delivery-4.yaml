# Small fleets of every kind, in which robots are likeliest to wait for each other in vain.
# muster train src/muster/pretrained/delivery-4.yaml --output runs/delivery-4 \
#   --init-from runs/delivery-3
world: delivery
family: mixed
env: {most_robots: 20, standard_share: 0.45}
mappo:
  learning_rate: 0.004
  entropy: 0.02
  gae_lambda: 0.99
  episodes: 768
  turns: 192
  minibatches: 8
  thinning: 0.3
  stagger: true
validation: {times: 1, episodes: 16}
decisions: 24000000
threads: 1
