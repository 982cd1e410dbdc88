"""The names under pyasc's `asc.lib`."""
