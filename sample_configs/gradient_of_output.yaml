# The slope of a sigmoid is y*(1-y) in terms of its output y. A steeper one needs a factor, which is easy to forget.
#   actcli check-gradient sample_configs/gradient_of_output.yaml --gradient 'y*(1-y)'
activations: [sigmoid, "steep=sigmoid(2*x)"]
