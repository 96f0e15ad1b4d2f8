# Carts in an invented hospital. The tables hold travel times in minutes, and a blank means no way.
world: schedule
name: hospital
objective: {travel: 1, lateness: 5}
distances: minutes.csv
profiles: {wide: wide-minutes.csv}  # tugs need the goods lift, and cannot enter the lab
robots:
  - {name: cart, count: 2, position: dock, skills: {small: 1}, available_from: 07:00, available_until: 10:00}
  - {name: tug, count: 2, position: dock, profile: wide, skills: {pull: 1}, available_from: 07:00, available_until: 10:00}
tasks:
  - {name: blood, position: ward-a, end: lab, needs: {small: 1}, duration: 9, release: 07:10, deadline: 07:40}
  - {name: swabs, position: ward-b, end: lab, needs: {small: 1}, duration: 10, release: 07:15, deadline: 08:00}
  - {name: insulin, position: pharmacy, end: ward-b, needs: {small: 1}, duration: 9, due: 07:20}
  - {name: antibiotics, position: pharmacy, end: ward-a, needs: {small: 1}, duration: 8, release: 07:30, due: 07:50}
  - {name: breakfast-a, position: kitchen, end: ward-a, needs: {pull: 1}, duration: 14, release: 07:20, due: 07:25}
  - {name: breakfast-b, position: kitchen, end: ward-b, needs: {pull: 1}, duration: 16, release: 07:20, due: 07:25}
  - {name: trays-a, position: ward-a, end: kitchen, needs: {pull: 1}, duration: 14, after: [{task: breakfast-a, min: 45, max: 75}]}
  - {name: trays-b, position: ward-b, end: kitchen, needs: {pull: 1}, duration: 16, after: [{task: breakfast-b, min: 45, max: 75}]}
  - {name: bed, position: dock, end: ward-b, needs: {pull: 2}, duration: 20, prize: 40}
  - {name: freezer, position: dock, end: lab, needs: {pull: 1}, duration: 15, prize: 40}
