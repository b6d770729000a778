data:
  - name: "relu"
    x: [null, 1, null, 3, null]
    y: [null, 1, null, 3, null]
