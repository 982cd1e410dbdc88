"""What the tests of the APIs that work by rows share."""

import numpy as np


def assert_close(actual, expected):
    tolerance = {4: 3e-5, 2: 2e-3 if actual.dtype == np.float16 else 1e-2}[actual.dtype.itemsize]
    expected = np.broadcast_to(expected, actual.shape)
    np.testing.assert_allclose(actual.astype("f8"), expected, rtol=tolerance, atol=tolerance)


def to_nz(matrices):
    """Pads the last two axes with zeros to fractals of 16 by 16, and stores them column after column."""
    *batch, rows, columns = matrices.shape
    padded = np.pad(matrices, [(0, 0)] * len(batch) + [(0, -rows % 16), (0, -columns % 16)])
    return padded.reshape(*padded.shape[:-1], -1, 16).swapaxes(-2, -3).copy()
