import math
from fractions import Fraction

import numpy as np
from hypothesis import given, strategies as st

from graphopt.core.rounding import sum_down, sum_up


@given(st.lists(st.floats(-1e300, 1e300), max_size=8))
def test_the_sums_are_the_doubles_on_either_side_of_the_exact_one(terms):
    low, high = sum_down(np.array(terms)), sum_up(np.array(terms))
    exact = sum(map(Fraction, terms))
    assert low == exact == high or low < exact < high == math.nextafter(low, math.inf)
