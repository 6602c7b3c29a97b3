"""Describe single operators for `atc --singleop`, check them against their prototypes, and compile them."""
