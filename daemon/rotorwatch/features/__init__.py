"""What is measured in a window and its context: one file a feature group."""
