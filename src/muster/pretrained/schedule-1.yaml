# The first of three stages: every kind and size of scenario.
# muster train src/muster/pretrained/schedule-1.yaml --output runs/schedule-1
world: schedule
family: mixed
env: {standard_share: 0.65}
network: {transition: true, heads: 3}
mappo: {optimiser: soap, learning_rate: 0.012, entropy: 0.1, gae_lambda: 0.96, episodes: 512, turns: 64, minibatches: 10, thinning: 0.3}
validation: {times: 10, episodes: 256}
decisions: 36000000
threads: 1
