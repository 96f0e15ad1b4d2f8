# An invented hall. A one-way ring runs round the machines, and every place of work lies in a dead end off it.
nodes:
  {sw: [0, 0], s1: [10, 0], s2: [20, 0], s3: [30, 0], se: [40, 0], e1: [40, 10], ne: [40, 20],
   n3: [30, 20], n2: [20, 20], n1: [10, 20], nw: [0, 20], w1: [0, 10], middle: [20, 10],
   stores: [-6, 10], saw: [10, 6], weld: [30, 14], packing: [46, 10], press-back: [20, 28], press-front: [20, 24],
   plug-1: [-5, 0], plug-2: [0, -5], bay-1: [10, -5], bay-2: [20, -5], bay-3: [30, -5], bay-4: [40, -5], bay-5: [10, 25]}
lanes:
  - {from: sw, to: s1, one_way: true}
  - {from: s1, to: s2, one_way: true}
  - {from: s2, to: s3, one_way: true}
  - {from: s3, to: se, one_way: true}
  - {from: se, to: e1, one_way: true}
  - {from: e1, to: ne, one_way: true}
  - {from: ne, to: n3, one_way: true}
  - {from: n3, to: n2, one_way: true}
  - {from: n2, to: n1, one_way: true}
  - {from: n1, to: nw, one_way: true}
  - {from: nw, to: w1, one_way: true}
  - {from: w1, to: sw, one_way: true}
  # A narrow passage, which people use too.
  - {from: s2, to: middle, speed_limit: 0.5 m/s, allowed: cart, zone: passage}
  - {from: middle, to: n2, speed_limit: 0.5 m/s, allowed: cart, zone: passage}
  - [w1, stores]
  - [s1, saw]
  - [n3, weld]
  - [e1, packing]
  - [n2, press-front]
  - [press-front, press-back]
  - [sw, plug-1]
  - [sw, plug-2]
  - [s1, bay-1]
  - [s2, bay-2]
  - [s3, bay-3]
  - [se, bay-4]
  - [n1, bay-5]
stations:
  press: [press-back, press-front]
  plugs: [plug-1, plug-2]
  cart-bays: [bay-1, bay-2, bay-3]
  tug-bays: [bay-4, bay-5]
