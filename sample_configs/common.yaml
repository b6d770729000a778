# The common activations with their slopes. Where the slope is near 0, a unit learns slowly.
#   actcli plot sample_configs/common.yaml -o common.pdf
activations: [relu, leaky_relu, elu, gelu, silu, mish, sigmoid, tanh]
set: {negative_slope: 0.1}
range: [-4, 4]
points: 17
derivative: 1
