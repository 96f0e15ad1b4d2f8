# An invented utility's day, from the sheets that it already keeps. Headers such as `Speed (km/h)`, `Latitude` and
# `Skills` need no mapping.
world: schedule
name: utility
objective: {travel: 0.001}  # for each metre, so a prize of 100 is worth a detour of 100 km
robots:
  file: Fleet.csv
  columns:
    name: Unit
    kind: Type
    available_from: Shift start
    available_until: Shift end
    breaks: Lunch
    range: Battery (min)
tasks:
  file: Jobs.csv
  columns:
    name: Work order
    note: Description
    release: Window from
    latest_start: Window to
    prize: {column: Priority, values: {P1: 1000, P2: 300, P3: 100}}
