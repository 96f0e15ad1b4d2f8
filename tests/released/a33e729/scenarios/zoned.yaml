robots:
- available_from: 2026-03-28T22:00+01:00
  available_until: 2026-03-29T12:00+02:00
  name: van
  position:
  - 0
  - 0
  speed: 1
tasks:
- duration: 30 min
  name: pump
  position:
  - 10.3
  - 0
  release: 2026-03-29T09:00+02:00
- duration: 20
  name: valve
  position:
  - 0
  - 7.7
world: schedule
