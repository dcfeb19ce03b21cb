"""Measurements of the tools that the benchmark compares Graft with."""
