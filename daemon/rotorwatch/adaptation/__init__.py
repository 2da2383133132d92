"""Domain adaptation by GE-AC-MSDA and MJSPTA: arrays in, arrays out. Start at `methods.fit`.

Shapes: n source rows, t target rows, d features, C classes, K source domains.
"""
