"""Property-based testing of solvers, yours or ours.

All but `stability_cases` needs hypothesis, which the extra ``testing`` installs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
