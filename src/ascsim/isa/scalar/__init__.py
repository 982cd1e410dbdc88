"""What the scalar unit does itself: special registers, atomics, hints and debugging."""
