# Fewer of those, with smaller steps.
# muster train src/muster/pretrained/schedule-day-5.yaml --init-from runs/day-4/checkpoints/000428.safetensors --output runs/day-5
world: schedule
family: live-day
env: {varied_share: 0.05, battery_share: 0.2}
mappo: {learning_rate: 0.005, entropy: 0.015, turns: 128, minibatches: 6, discount: 0.91, gae_lambda: 0.65}
validation: {times: 4, episodes: 256}
decisions: 20000000
seed: 8
threads: 1
