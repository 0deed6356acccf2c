"""BEAMetrics: how well metrics agree with people, across tasks of text generation."""
