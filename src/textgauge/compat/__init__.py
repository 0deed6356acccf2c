"""Other tools' interfaces, on our core."""
