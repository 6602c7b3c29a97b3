"""Graphs for people to look at: the notebook picture and the viewer."""
