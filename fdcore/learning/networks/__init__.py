"""What the neural methods share. Everything here imports torch, so only those methods import it."""
