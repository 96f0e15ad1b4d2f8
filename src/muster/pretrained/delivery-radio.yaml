# The policy for a radio that loses messages. It starts from the one that always has all news.
# muster train src/muster/pretrained/delivery-radio.yaml --output runs/delivery-radio
world: delivery
init_from: pretrained-plain
family: mixed
env: {most_robots: 12, standard_share: 0.85, radio: {blackout_share: 0.5}}
talk: {reconsider_on_contact: true}
mappo:
  learning_rate: 0.005
  entropy: 0.02
  gae_lambda: 0.99
  episodes: 512
  turns: 64
  minibatches: 8
  thinning: 0.3
  stagger: true
validation: {times: 4, episodes: 256}
decisions: 16000000
threads: 1
