"""Turns Ascend operator prototypes into C, C++ and Python functions that build GE graphs.

PYTEST_DONT_REWRITE
"""

__version__ = "0.2.0"
