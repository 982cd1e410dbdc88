"""The names under pyasc's `asc.runtime`."""
