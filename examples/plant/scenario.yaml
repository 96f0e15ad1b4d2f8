# Carts take totes from machine to machine, and two tugs together change the die of the press. All share single lanes.
world: schedule
name: plant
time_unit: seconds
distance_unit: m
objective: {travel: 1, lateness: 2}
layout: hall.yaml
chargers: [{name: plugs, position: plugs, rate: 0.5, plugs: 2}]
robots:
  - {name: cart, count: 3, position: cart-bays, speed: 1.2 m/s, radius: 0.6, capacity: 2, available_from: 6:00,
     battery: {capacity: 100, charge: 50, reserve: 10, per_distance: 0.08}}
  - {name: tug, count: 2, position: tug-bays, speed: 0.8 m/s, radius: 0.9, skills: {pull: 1}, available_from: 6:00}
tasks: moves.csv
