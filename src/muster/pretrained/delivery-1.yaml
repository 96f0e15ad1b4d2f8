# Every kind of scenario, from the weights of an earlier `pretrained`. Their own config lies beside them.
# muster train src/muster/pretrained/delivery-1.yaml --output runs/delivery-1 \
#   --init-from tests/released/9a680f9/pretrained/delivery.safetensors
world: delivery
family: mixed
env: {most_robots: 16, standard_share: 0.7}
mappo:
  learning_rate: 0.007
  entropy: 0.035
  gae_lambda: 0.99
  episodes: 512
  turns: 96
  minibatches: 12
  thinning: 0.3
  stagger: true
validation: {times: 10, episodes: 128}
decisions: 52000000
threads: 1
