"""Build GE graphs from Ascend operators."""
