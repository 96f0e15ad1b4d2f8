# The policy for days: half are plain live days, and half have other sizes, prices and rules.
# muster train src/muster/pretrained/schedule-day.yaml --output runs/schedule-day
world: schedule
family: live-day
env: {varied_share: 0.5}
mappo: {episodes: 256, turns: 48, learning_rate: 0.015}
validation: {times: 4, episodes: 128}
decisions: 15000000
threads: 1
