# muster train src/muster/pretrained/delivery.yaml --output runs/mixed
# muster train --world delivery --init-from runs/mixed --minutes 2 --threads 1 --validation.times 1 \
#   --mappo.learning_rate 5e-4 --mappo.entropy 0.02 --output runs/pretrained-delivery
world: delivery
family: mixed
env: {most_robots: 24}
network: {width: 48, heads: 3, transition: true}
mappo: {learning_rate: 3.0e-3, entropy: 0.04, episodes: 256, turns: 64, minibatches: 16}
validation: {times: 6}
minutes: 60
threads: 1
