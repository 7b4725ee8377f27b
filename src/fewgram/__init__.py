"""Language models for speech recognition where there is little or no data."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so `--help` needs no Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
