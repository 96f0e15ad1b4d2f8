world: schedule
time_unit: seconds
objective: {travel: 1, lateness: 10}
layout:
  nodes: {a: [0,0], b: [10,0], c: [20,0], d: [20,10], e: [10,10], f: [0,10], p1: [0,-5], p2: [10,-5], p3: [-5,0], store: [-5,10], l: [25,0], r: [20,-5], ship: [25,10], chg: [10,15]}
  lanes: [[a,b],[b,c],[c,d],{from: d, to: e, one_way: true},[e,f],[f,a],[a,p1],[b,p2],[a,p3],[f,store],[c,l],[c,r],{from: d, to: ship, speed_limit: 0.5},[e,chg]]
  stations: {press: [l,r]}
chargers: [{name: bay, position: chg, rate: 1, plugs: 1}]
robots:
  - {name: r1, position: p1, speed: 1, capacity: 1, battery: {capacity: 100, charge: 50, reserve: 10, per_distance: 0.4}}
  - {name: r2, position: p2, speed: 1, capacity: 1, battery: {capacity: 100, charge: 60, reserve: 10, per_distance: 0.4}}
  - {name: r3, position: p3, speed: 1, capacity: 1, battery: {capacity: 100, reserve: 10, per_distance: 0.4}}
tasks:
  - {name: g1, position: store, duration: 10, pickup: 1}
  - {name: d1, position: ship, duration: 10, delivers: g1, due: 120}
  - {name: g2, position: store, duration: 10, pickup: 1}
  - {name: d2, position: press, duration: 10, delivers: g2, due: 150}
  - {name: g3, position: press, duration: 10, pickup: 1}
  - {name: d3, position: ship, duration: 10, delivers: g3, due: 200}
  - {name: g4, position: store, duration: 10, pickup: 1}
  - {name: d4, position: ship, duration: 10, delivers: g4, due: 300}
  - {name: lift, position: press, team_size: 2, duration: 30, due: 250}
