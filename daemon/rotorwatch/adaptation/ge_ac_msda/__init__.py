"""GE-AC-MSDA: alignment (P), graph embedding (Q) and an adaptive classifier."""
