# muster train src/muster/pretrained/grid.yaml --output runs/pretrained-grid
world: grid
family: mixed
validation: {times: 2}
minutes: 4
threads: 1
