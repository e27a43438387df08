"""Hierarchical Bayesian models of choices, confidence and response times."""

import lazy_loader

__version__ = "0.3.0"

# __init__.pyi lists the names. Each is imported on first use, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
