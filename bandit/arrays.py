"""Array types. Throughout the package, n counts rounds, K actions and d features."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Among: TypeAlias = Integers | slice  # The ascending positions of the actions on offer, or `EVERY`.

EVERY = slice(None)
CACHE_SIZE = 2**16  # Numbers in a temporary array that stays in the processor's cache.
