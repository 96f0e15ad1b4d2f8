# muster train src/muster/pretrained/schedule.yaml --output runs/mixed
# muster train --world schedule --init-from runs/mixed --minutes 5 --threads 1 --validation.times 1 \
#   --mappo.learning_rate 1e-3 --mappo.entropy 0.03 --output runs/pretrained-schedule
world: schedule
family: mixed
mappo: {entropy: 0.08}
validation: {times: 4}
minutes: 25
threads: 1
