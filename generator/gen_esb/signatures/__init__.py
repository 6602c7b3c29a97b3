"""What an operator's function looks like in each language."""
