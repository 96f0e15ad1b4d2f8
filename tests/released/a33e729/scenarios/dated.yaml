robots:
- available_from: 2026-03-02 22:00
  available_until: 2026-03-03 06:00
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
  release: 2026-03-03 01:15
- duration: 20
  name: valve
  position:
  - 0
  - 7.7
world: schedule
