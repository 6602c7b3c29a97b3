"""The graph API: builders, graphs, nodes and tensors. `esgen` itself exports its public names."""
