"""Frames, machine kinematics, and the cutting of signal into windows."""
