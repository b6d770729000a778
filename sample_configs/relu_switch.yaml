# ReLU as a switch: the unit is off until w*x passes -b, so the bias sets the threshold.
#   actcli plot sample_configs/relu_switch.yaml
activations: ["relu(w*x+b)"]
set: {w: 1, b: [-2, 0, 2]}
range: [-4, 4]
points: 9
layout: {title: The bias sets the threshold, xaxis: {title: input}, yaxis: {title: output}}
