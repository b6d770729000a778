# In an int8 model, any activation costs the same: one lookup in a table of 256 entries.
#   actcli table sample_configs/hardswish_table.yaml --dtype int8 --in-scale 0.05 --out-scale 0.03 --out-zero -110
activations: [hardswish]
