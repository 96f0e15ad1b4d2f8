# The default family alone.
# muster train src/muster/pretrained/schedule-2.yaml --init-from runs/schedule-1 --output runs/schedule-2
world: schedule
mappo: {optimiser: soap, learning_rate: 0.005, entropy: 0.05, gae_lambda: 0.96, episodes: 512, turns: 96, minibatches: 10, thinning: 0.3}
validation: {times: 1}
decisions: 10000000
threads: 1
