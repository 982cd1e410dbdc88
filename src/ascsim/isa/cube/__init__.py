"""The cube unit: loads into L1 and L0, matrix products, and the Fixpipe that drains L0C."""
