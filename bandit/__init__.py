"""Contextual bandit policies for feedback graphs, and fair comparisons between them.

The names in ``__init__.pyi`` are the public API, and each loads on first use. The modules behind
them are not public.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
