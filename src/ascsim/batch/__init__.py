"""Grades many kernels, each in a process of its own: the work of `ascsim batch`."""
