# The policy for days begins on plain live days. With varied ones from the start, it learns much more slowly.
# muster train src/muster/pretrained/schedule-day-1.yaml --output runs/day-1
world: schedule
family: live-day
minutes: 10
threads: 1
