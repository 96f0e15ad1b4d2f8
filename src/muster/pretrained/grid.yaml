# muster train src/muster/pretrained/grid.yaml --output runs/pretrained-grid
world: grid
family: mixed
validation: {times: 4, episodes: 128}
minutes: 6
threads: 1
