# An invented plant's early shift. Carts take totes from place to place, several at a time, and two tugs together tow
# each pallet through the one dock. All of them share two charging bays.
world: schedule
name: factory
distance_unit: m
objective: {travel: 1, lateness: 10}
places:
  {stores: [10, 10], press: [80, 20], weld: [150, 30], paint: [210, 90], assembly: [120, 110], packing: [40, 140], dock: [0, 90]}
resources: {dock: 1}
chargers:
  - {name: west bay, position: stores, rate: 2, plugs: 1}
  - {name: east bay, position: weld, rate: 2, plugs: 1}
robots:
  - {name: cart, count: 3, position: stores, speed: 1 m/s, capacity: {totes: 3}, available_from: 6:00, available_until: 10:00,
     battery: {capacity: 100, charge: 45, reserve: 10, per_distance: 0.03, per_work: 0.3}}
  - {name: tug, count: 3, position: dock, speed: 0.7 m/s, skills: {pull: 1}, available_from: 6:00, available_until: 10:00,
     battery: {capacity: 100, charge: 60, reserve: 10, per_distance: 0.04, per_work: 1}}
tasks: moves.csv
