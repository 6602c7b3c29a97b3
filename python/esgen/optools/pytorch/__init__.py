"""Writes what PyTorch needs for a custom operator: its op-plugin entry, Meta function and torchair converter."""
