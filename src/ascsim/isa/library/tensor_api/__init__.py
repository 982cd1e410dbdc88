"""The 950's Tensor API: copies and products that take their figures from their operands' layouts."""
