# A V shape is not monotonic: x = -1 and x = 1 give the same output, so the output cannot tell them apart.
#   actcli check-monotonic sample_configs/vee.yaml
data:
  - x: [-1,0,1]
    y: [1,0,1]
activations: [abs]
