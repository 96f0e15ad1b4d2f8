# A week of inspections for three invented crews. Each crew's shifts are written once. The cost is the travel and the
# time on duty, and `max_workload` shares the work out evenly.
world: schedule
name: week
date: 2026-03-02
distance_unit: km
objective: {travel: 1, duty: 0.5, max_workload: 0.5}
robots:
  - {name: early crew, kind: senior, position: [0, 0], speed: 50 km/h, shifts: 06:00-14:00 days=mon-fri, breaks: 10:00-10:30}
  - {name: late crew, kind: junior, position: [0, 0], speed: 50 km/h, shifts: 12:00-20:00 days=mon-fri, max_duty: 7 h}
  - {name: night crew, kind: senior, position: [30, 10], speed: 50 km/h, shifts: 22:00-06:00 +1d days=mon-wed}
tasks: visits.csv
