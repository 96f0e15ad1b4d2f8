# Sandbags to breaches after a flood. Amounts are in kilograms, and a step is a minute.
world: delivery
name: flood-relief
time_unit: minutes
distance_unit: m
limit: 900
depots:
  - {name: quarry, position: [1200, 4300]}
  - {name: rail-yard, position: [5200, 1500]}
robots:
  - {name: hauler, count: 3, position: [1200, 4300], speed: 90, capacity: 900, rate: 75, skills: {winch: 1}}
  - {name: digger, count: 2, position: [5200, 1500], speed: 55, capacity: 300, rate: 75, skills: {winch: 2, boom: 1}}
  - {name: scout, count: 2, position: [5200, 1500], speed: 170, capacity: 100, rate: 50, skills: {sonar: 1, boom: 1}}
  - name: amphibian
    position: [1200, 4300]
    speed: 110
    capacity: 450
    rate: 75
    skills: {winch: 1, sonar: 1}
    outages: [[120, 180]]  # refuelling
tasks: sites.csv
