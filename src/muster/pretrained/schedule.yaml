# muster train src/muster/pretrained/schedule.yaml --output runs/pretrained-schedule
world: schedule
family: mixed
mappo: {entropy: 0.08}
validation: {times: 4}
minutes: 25
threads: 1
