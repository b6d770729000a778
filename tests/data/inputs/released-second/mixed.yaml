data:
  - {name: curve, x: [-1, null, 0.5], y: [2, null, .nan]}
  - {name: digits, type: bar, x: ["7", "8", "Total"], y: [1, 2, 3]}
  - {name: matrix, x: [[0, -2.5], [1, null], [2, 4]]}
