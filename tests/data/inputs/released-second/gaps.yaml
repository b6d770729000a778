data: [{x: [null, 1, null, 3, null]}]
