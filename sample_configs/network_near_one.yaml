# The mirror image of network_near_zero.yaml, by sigmoid(-s) = 1 - sigmoid(s). Its hidden units are mostly
# near 1. The slopes and influences are the same, and only the activity term is higher.
#   actcli sensitivity sample_configs/network_near_one.yaml
network:
  - weight: [[-2, 1], [1, -2], [-1, -1]]
    bias: [4, 4, 5]
    activation: sigmoid
  - weight: [[-3, 2, -1]]
    bias: [2.5]
    activation: sigmoid
data:
  - x: [[0.5, -0.5], [1, 0.25], [-0.5, 1]]
