"""The high-level Matmul: what its objects issue, in either front end."""
