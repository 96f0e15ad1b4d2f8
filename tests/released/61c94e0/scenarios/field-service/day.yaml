# An invented utility's day. A job without a prize has to be done.
world: schedule
distance_unit: km
objective: {travel: 1}
places: {north: [20, 30], south: [26, 14]}
robots:
  - name: line
    count: 3
    position: north
    speed: 45 km/h
    skills: {line: 1}
    available_from: 07:00
    available_until: 16:00
    breaks: &lunch [lunch 11:30-14:00 duration=30]
  - {name: senior, position: south, speed: 45 km/h, skills: {line: 1, meter: 1}, available_from: 07:00, available_until: 16:00, breaks: *lunch}
  - {name: meter, position: south, speed: 48 km/h, skills: {meter: 1}, available_from: 08:00, available_until: 17:00, breaks: *lunch}
  - {name: bucket, count: 2, position: south, speed: 36 km/h, skills: {lift: 1, line: 1}, available_from: 08:00, available_until: 17:00, breaks: *lunch}
  - {name: drone, position: north, speed: 60 km/h, skills: {camera: 1}, available_from: 07:00, available_until: 16:00, range: 120 km}
tasks: jobs.csv
