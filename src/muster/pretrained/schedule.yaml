# muster train --world schedule --minutes 5 --threads 1 --output runs/default-schedule
# muster train src/muster/pretrained/schedule.yaml --output runs/pretrained-schedule
world: schedule
family: mixed
init_from: runs/default-schedule
mappo: {learning_rate: 1.5e-3, entropy: 0.04, episodes: 256}
validation: {times: 4, episodes: 512}
minutes: 10
threads: 1
