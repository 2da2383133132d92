"""Training, evaluation and simulation: what a gateway does not need."""
