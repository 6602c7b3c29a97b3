"""Turns Ascend operator prototypes into C, C++ and Python functions that build GE graphs."""

__version__ = "0.2.0"
