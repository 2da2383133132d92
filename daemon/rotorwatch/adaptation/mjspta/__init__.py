"""MJSPTA: a pair of projections (A, B) for each near source, and a vote among them."""
