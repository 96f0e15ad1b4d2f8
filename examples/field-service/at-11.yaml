# The same day at 11:00. The senior crew has broken down, so its shift ends now, and two urgent jobs have come in.
world: schedule
objective: {travel: 1}
places: {north: [20, 30], south: [26, 14]}
robots:
  - name: line
    count: 3
    position: north
    speed: 0.75
    skills: {line: 1}
    available_from: 420
    available_until: 960
    breaks: &lunch [{name: lunch, duration: 30, release: 690, latest_start: 810}]
  - {name: senior, position: south, speed: 0.75, skills: {line: 1, meter: 1}, available_from: 420, available_until: 660, breaks: *lunch}
  - {name: meter, position: south, speed: 0.8, skills: {meter: 1}, available_from: 480, available_until: 1020, breaks: *lunch}
  - {name: bucket, count: 2, position: south, speed: 0.6, skills: {lift: 1, line: 1}, available_from: 480, available_until: 1020, breaks: *lunch}
  - {name: drone, position: north, speed: 1, skills: {camera: 1}, available_from: 420, available_until: 960, range: 120}
tasks: jobs-at-11.csv
