# softmax makes large values larger, and more so at a low temperature. Text in x gives the labels.
#   actcli eval sample_configs/softmax_temperature.yaml --summary
data:
  - name: logits
    type: bar
    x: [cat, dog, fox]
    y: [2, 1, 0.1]
activations: [softmax]
set: {temperature: [0.5, 1, 2]}
