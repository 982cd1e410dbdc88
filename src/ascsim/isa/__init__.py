"""What each instruction means. See `instruction.py` for how to add one."""
