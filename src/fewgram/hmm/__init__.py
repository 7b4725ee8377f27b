"""Hidden Markov models: chains, recursions, emissions and training. Scores are natural logs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
