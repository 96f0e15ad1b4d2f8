# The last stage, mostly on the standard family.
# muster train src/muster/pretrained/delivery-5.yaml --output runs/delivery-5 \
#   --init-from runs/delivery-4
world: delivery
family: mixed
env: {most_robots: 12, standard_share: 0.85}
mappo:
  learning_rate: 0.002
  entropy: 0.02
  gae_lambda: 0.99
  episodes: 768
  turns: 192
  minibatches: 8
  thinning: 0.3
  stagger: true
validation: {times: 1, episodes: 16}
decisions: 8000000
seed: 1
threads: 1
