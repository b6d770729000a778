# A sigmoid network whose hidden units are mostly near 0. network_near_one.yaml computes the same
# outputs, and has a higher T1.
#   actcli sensitivity sample_configs/network_near_zero.yaml
network:
  - weight: [[2, -1], [-1, 2], [1, 1]]
    bias: [-4, -4, -5]
    activation: sigmoid
  - weight: [[3, -2, 1]]
    bias: [0.5]
    activation: sigmoid
data:
  - x: [[0.5, -0.5], [1, 0.25], [-0.5, 1]]
