"""The networks, the guard and the checkpoint format."""
