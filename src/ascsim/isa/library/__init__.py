"""The high-level APIs, each a plan joined from micro-ops."""
