"""Copies between global memory and the on-chip buffers, and their atomic modes."""
