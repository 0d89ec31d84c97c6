"""Exact, fast models of noisy rankings and pairwise choices.

The names listed in ``__init__.pyi`` are the public API. They load on first use.
"""

import lazy_loader

from noisyrank._version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
