# tanh on the inputs that a kernel will see. Fit it with constants that float16 holds, and write it as C.
#   actcli fit sample_configs/fast_tanh.yaml --degree 3/2 --dtype float16 -o fast_tanh.c
activations: [tanh]
range: [-3, 3]
