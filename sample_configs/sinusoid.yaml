# A sinusoid turns again and again. The samples are sin at multiples of pi/4, to three decimals.
#   actcli check-monotonic sample_configs/sinusoid.yaml -o sinusoid.png
data:
  - name: samples
    mode: markers
    x: [0, 0.785, 1.571, 2.356, 3.142, 3.927, 4.712, 5.498, 6.283]
    y: [0, 0.707, 1, 0.707, 0, -0.707, -1, -0.707, 0]
activations: [sin]
