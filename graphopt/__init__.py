"""Certified solvers for bandits with feedback graphs.

Every answer comes with a lower and an upper bound, and is called optimal only when they meet.
The names in ``__init__.pyi`` are the public API, and each loads on first use. The modules behind
them are not public.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
