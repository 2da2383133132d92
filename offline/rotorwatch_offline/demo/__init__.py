"""The demo: a simulated plant, watched by the real daemon through an embedded broker."""
