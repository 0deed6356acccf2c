"""Access to models: the client of chat services, and the finding and loading of checkpoints."""
