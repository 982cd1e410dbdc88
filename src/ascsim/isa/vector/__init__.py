"""Vector instructions whose operands are tensors in UB."""
