"""Hierarchical Bayesian models of choices, confidence and response times."""
