# A quarter of the days have other sizes, prices and rules. Its last checkpoint goes on.
# muster train src/muster/pretrained/schedule-day-2.yaml --init-from runs/day-1 --output runs/day-2
world: schedule
family: live-day
env: {varied_share: 0.25}
mappo: {entropy: 0.02, turns: 64}
validation: {times: 1, episodes: 64}
decisions: 2500000
seed: 5
threads: 1
