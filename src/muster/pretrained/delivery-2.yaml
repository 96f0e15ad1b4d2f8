# The standard family alone, in larger steps, from the last checkpoint of the first stage.
# muster train src/muster/pretrained/delivery-2.yaml --output runs/delivery-2 \
#   --init-from runs/delivery-1/checkpoints/001058.safetensors
world: delivery
mappo:
  learning_rate: 0.004
  entropy: 0.025
  gae_lambda: 0.99
  episodes: 512
  turns: 192
  minibatches: 8
  thinning: 0.3
  stagger: true
validation: {times: 1, episodes: 512}
decisions: 20000000
threads: 1
