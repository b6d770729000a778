data: [{x: [1, 2, 3], text: [p, q, Total]}]
