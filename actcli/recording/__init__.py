"""Find the activations of a PyTorch model while it runs. Importing any module here imports torch."""
