"""Tools for one operator at a time: `atc --singleop`, PyTorch bindings, argument dumps and their spec files."""
