# The sigmoid is the softmax of two classes when the other logit is 0:
#   exp(x)/(exp(x) + exp(0)) = 1/(1 + exp(-x))
# Without the minus sign, it is the probability of the other class.
#   actcli compare sample_configs/sigmoid_as_softmax.yaml --against sigmoid
activations:
  - sigmoid
  - two_class=exp(x)/(exp(x)+exp(0))
  - spelled_out=1/(1+exp(-x))
range: [-6, 6]
points: 13
