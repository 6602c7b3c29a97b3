"""Emitters: each turns a Module into `{path in the output folder: text}` and touches no file."""
