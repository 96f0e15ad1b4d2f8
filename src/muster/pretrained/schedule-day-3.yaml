# Plain days again, with a longer horizon.
# muster train src/muster/pretrained/schedule-day-3.yaml --init-from runs/day-2/checkpoints/000153.safetensors --output runs/day-3
world: schedule
family: live-day
mappo: {learning_rate: 0.012, entropy: 0.04, turns: 96, minibatches: 6, discount: 0.91, gae_lambda: 0.65}
validation: {times: 3, episodes: 256}
decisions: 8500000
seed: 6
threads: 1
