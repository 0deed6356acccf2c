"""Whether systems differ, and why."""
