# muster train src/muster/pretrained/schedule.yaml --output runs/pretrained-schedule
world: schedule
family: mixed
network: {transition: true}
validation: {times: 6}
minutes: 12
threads: 1
