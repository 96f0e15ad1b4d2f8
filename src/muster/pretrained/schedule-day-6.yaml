# A robot that has nothing to do charges. The last checkpoint is the one that is shipped.
# muster train src/muster/pretrained/schedule-day-6.yaml --init-from runs/day-5/checkpoints/000611.safetensors --output runs/day-6
world: schedule
family: live-day
env: {varied_share: 0.05, battery_share: 0.3}
network: {idle_charge: 0.8}
mappo: {learning_rate: 0.003, entropy: 0.01, turns: 128, minibatches: 6, discount: 0.91, gae_lambda: 0.65}
validation: {times: 4, episodes: 256}
decisions: 10000000
seed: 9
threads: 1
