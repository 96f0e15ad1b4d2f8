# Three robots move pallets between machines, and two of them together change the die of the press.
world: schedule
name: hall
time_unit: seconds
layout: {file: hall.lif, stations: {bays: [bay-1, bay-2, bay-3]}}
vda5050:
  map: floor
  actions:
    pick: {stationType: floor, loadType: EPAL}
    drop: {stationType: floor, loadType: EPAL}
chargers: [{name: plug, position: plug, rate: 0.55}]
robots:
  - {name: agv, count: 3, position: bays, speed: 1 m/s, radius: 0.6, capacity: 1,
     battery: {capacity: 100, reserve: 10, per_distance: 0.1}}
tasks: moves.csv
