# Large fleets.
# muster train src/muster/pretrained/delivery-3.yaml --output runs/delivery-3 \
#   --init-from runs/delivery-2
world: delivery
family: mixed
env: {most_robots: 64, standard_share: 0.7}
mappo:
  learning_rate: 0.003
  entropy: 0.02
  gae_lambda: 0.99
  episodes: 256
  turns: 256
  minibatches: 8
  thinning: 0.3
  stagger: true
validation: {times: 1, episodes: 16}
decisions: 8000000
threads: 1
