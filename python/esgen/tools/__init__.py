"""What the commands and the operator tools are made of."""
