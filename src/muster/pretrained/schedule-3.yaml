# Larger steps, with other scenarios mixed in again.
# muster train src/muster/pretrained/schedule-3.yaml --init-from runs/schedule-2 --output runs/schedule-3
world: schedule
family: mixed
env: {standard_share: 0.9}
mappo: {optimiser: soap, learning_rate: 0.006, entropy: 0.06, gae_lambda: 0.96, episodes: 1024, turns: 96, minibatches: 8, thinning: 0.3}
validation: {times: 1}
decisions: 20000000
threads: 1
