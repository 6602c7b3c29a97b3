"""The rule language: what an operator gives for which operands. docs/reference/rules.md is its manual.

`files` splits a file into rules, `syntax` reads one into `terms`, `kinds` finds its faults, and `program` writes it for
csrc/portable/infer to evaluate. `library` finds each operator's rule, and `inlining` prepares one for translation.
"""
