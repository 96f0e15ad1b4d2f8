# An invented utility's day, from the sheets that it already keeps. Headers such as `Speed (km/h)`, `Battery (min)`,
# `Latitude` and `Skills` need no mapping.
world: schedule
name: utility
objective: {travel: 0.001}  # for each metre, so a prize of 100 is worth a detour of 100 km
chargers:  # where a drone gets a fresh battery
  - {name: Harbour yard, position: [53.548, 8.58], duration: 5 min}
  - {name: North yard, position: [53.69, 8.76], duration: 5 min}
  - {name: East substation, position: [53.58, 8.88], duration: 5 min}
robots:
  file: Fleet.csv
  columns:
    name: Unit
    kind: Type
    available_from: Shift start
    available_until: Shift end
    breaks: Lunch
tasks:
  file: Jobs.csv
  columns:
    name: Work order
    note: Description
    release: Window from
    latest_start: Window to
    prize: {column: Priority, values: {P1: 1000, P2: 300, P3: 100}}
