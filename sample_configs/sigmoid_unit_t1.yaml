# What one sigmoid unit adds to T1, against its net input. Both ends flatten the slope, but only the low
# end also lowers the activity, so T1 favours activations near 0.
#   actcli plot sample_configs/sigmoid_unit_t1.yaml -o unit.png
activations:
  - slope term=2*fan_in*log(sigmoid(x)*sigmoid(-x))
  - activity term=2*fan_out*log(sigmoid(x))
  - their sum=2*fan_in*log(sigmoid(x)*sigmoid(-x)) + 2*fan_out*log(sigmoid(x))
set: {fan_in: 1, fan_out: 1}
range: [-8, 8]
points: 17
layout: {xaxis: {title: net input}, yaxis: {title: share of T1}}
