"""Policies that version 0.1.0 pickled in mid-run open, and go on as they would have."""

import gzip
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).with_name("pickles_1")
STORED = pickle.loads(gzip.decompress((FOLDER / "policies.pickle.gz").read_bytes()))
play = runpy.run_path(str(FOLDER / "write.py"))["play"]


@pytest.mark.parametrize("name", STORED)
def test_a_released_pickle_goes_on(name):
    frozen, expected = STORED[name]
    policy, pending = pickle.loads(frozen)
    policy.learn(pending, {pending.action: 1.0})
    # SquareCB.G's distribution is known only to its solver's tolerance.
    tolerance = 1e-2 if "squarecbg" in name else 1e-8
    np.testing.assert_allclose(play(policy, 40, seed=1), expected, atol=tolerance, rtol=0)
