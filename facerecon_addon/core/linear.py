"""Large products and solves, through the BLAS that scipy's wheel carries.

numpy is Blender's own, and some builds of Blender link it to a BLAS that is many times slower.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from scipy.linalg import cho_factor, cho_solve, get_blas_funcs
from threadpoolctl import ThreadpoolController

from .arrays import Floats
from .parallel import usable_cores


@cache
def _blas_pools() -> tuple[ThreadpoolController, ThreadpoolController]:
    """numpy's, and the others."""
    pools = ThreadpoolController().select(user_api="blas")
    paths = [pool["filepath"] for pool in pools.info()]
    numpys = [path for path in paths if "numpy" in path]
    return pools.select(filepath=numpys), pools.select(
        filepath=[path for path in paths if path not in numpys]
    )


@contextmanager
def one_thread_pool() -> Iterator[None]:
    """Meanwhile only scipy's BLAS has threads, on half of the cores.

    BLAS threads wait by spinning, so they slow each other fivefold once the cores are all busy.
    """
    numpys, others = _blas_pools()
    threads = min([max(usable_cores() // 2, 1), *(pool["num_threads"] for pool in others.info())])
    with numpys.limit(limits=1), others.limit(limits=threads):
        yield


def product(a: Floats, b: Floats) -> Floats:
    """a @ b for two matrices, without copying one that is stored by rows or by columns."""
    (first, turn_first), (second, turn_second) = (
        (m, 1) if m.flags.f_contiguous else (m.T, 0) for m in (b, a)
    )
    return get_blas_funcs("gemm", (a, b))(1, first, second, trans_a=turn_first, trans_b=turn_second).T


def gram(rows: Floats) -> Floats:
    """rowsᵀ @ rows, in half of a product's time."""
    upper = get_blas_funcs("syrk", (rows,))(1, rows.T)
    return upper + np.triu(upper, 1).T


def solve_positive(matrix: Floats, values: Floats) -> Floats:
    """matrix⁻¹ @ values, for a symmetric, positive definite matrix."""
    return cho_solve(cho_factor(matrix, check_finite=False), values, check_finite=False)


def mix(coefficients: Floats, modes: Floats) -> Floats:
    """The sums (..., *shape) of modes (K, *shape) under coefficients (..., K)."""
    rows = coefficients.astype(modes.dtype).reshape(-1, len(modes))
    flat = modes.reshape(len(modes), -1).T
    gemv = get_blas_funcs("gemv", (flat,))
    return np.array([gemv(1, flat, row) for row in rows]).reshape(*coefficients.shape[:-1], *modes.shape[1:])
