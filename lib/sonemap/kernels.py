"""How inner loops are compiled, with an exponential and logarithms that the compiler can vectorise.

numba calls the C library's ``exp`` and ``log`` one value at a time. These polynomials run many at a time, which is
most of what makes the hearing model fast. ``bench/kernels.py`` times each kernel beside its plain form.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

f32 = np.float32


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk. Arguments must be finite."""
    compile_with = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy")
    try:
        return compile_with(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's home can be written to
        return compile_with(cache=False)(function)


@kernel
def exp2(x: Any) -> Any:
    """Return 2**x for a float32 within ±126, with a relative error under 3e-6 and exact at whole numbers."""
    whole = np.rint(x)
    r = x - whole
    series = f32(0.24024099) + r * (f32(0.05590644) + r * f32(0.00958286))
    return (f32(1) + r * (f32(0.69312419) + r * series)) * np.int32((np.int32(whole) + 127) << 23).view(f32)


@kernel
def log2(x: Any) -> Any:
    """Return log2(x) for a positive, normal float32, to about single precision."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23  # leaves a mantissa between 0.707 and 1.414
    mantissa = np.int32(bits - (exponent << 23)).view(f32)
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    z = s * s
    return f32(np.int32(exponent)) + s * (
        f32(2.88539008) + z * (f32(0.96179669) + z * (f32(0.57707802) + z * f32(0.43)))
    )


@kernel
def log(x: Any) -> Any:
    """Return the natural logarithm of a positive, normal float64, to within 1e-12."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    series = 2 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9 + z * (2 / 11 + z * (2 / 13))))))
    return np.int32(exponent) * np.log(2.0) + s * series
