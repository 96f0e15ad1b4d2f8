# Days on which charge is short come in.
# muster train src/muster/pretrained/schedule-day-4.yaml --init-from runs/day-3 --output runs/day-4
world: schedule
family: live-day
env: {varied_share: 0.1, battery_share: 0.35}
mappo: {learning_rate: 0.012, entropy: 0.04, turns: 96, minibatches: 6, discount: 0.93, gae_lambda: 0.7}
validation: {times: 4, episodes: 256}
decisions: 14000000
seed: 7
threads: 1
