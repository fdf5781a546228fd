"""One operator, from its problem string."""

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, bytes_of, checked, dtype_of
from ._settings import Cache, Path, Precision, context_for, operator_options
from ._waiting import interruptibly


def _weights(name: str, type: str, shape: list[int], given: ArrayLike | None) -> Array:
    if given is None and "bias" not in name:
        raise ValueError(f"{name}: it is missing, and the problem needs it")
    if given is None:
        return np.zeros(shape, dtype_of(type))
    if type == "f16" and getattr(given, "dtype", None) in ("<f4", ">f4"):
        given = np.asarray(given, np.float16)
    return checked(name, given, type, shape)


def run(
    problem: str,
    input: ArrayLike,
    *operands: ArrayLike,
    weights: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    pointwise_weights: ArrayLike | None = None,
    pointwise_bias: ArrayLike | None = None,
    weight_scales: ArrayLike | None = None,
    weight_zero_points: ArrayLike | None = None,
    expand_weights: ArrayLike | None = None,
    expand_bias: ArrayLike | None = None,
    squeeze_weights: ArrayLike | None = None,
    squeeze_bias: ArrayLike | None = None,
    excite_weights: ArrayLike | None = None,
    excite_bias: ArrayLike | None = None,
    schedule: str | None = None,
    device: int | None = None,
    precision: Precision = "exact",
    specialize: bool = False,
    cache: Cache = True,
    tuning: Path | None = None,
) -> Array:
    """Runs a problem such as `depthwise h=8 c=4 kernel=3`. The arrays are those of `halops run`."""
    input_ports, weight_ports, (_, output_type, output_shape) = _native.ports_of(problem)
    if len(operands) != len(input_ports) - 1:
        raise ValueError(f"operands: {len(operands)} given, but the problem needs {len(input_ports) - 1}")
    inputs = [
        checked(f"operand {i}" if i else "input", value, type, shape)
        for i, (value, (_, type, shape)) in enumerate(zip((input, *operands), input_ports, strict=True))
    ]
    given = {
        "weights": weights,
        "bias": bias,
        "pointwise_weights": pointwise_weights,
        "pointwise_bias": pointwise_bias,
        "weight_scales": weight_scales,
        "weight_zero_points": weight_zero_points,
        "expand_weights": expand_weights,
        "expand_bias": expand_bias,
        "squeeze_weights": squeeze_weights,
        "squeeze_bias": squeeze_bias,
        "excite_weights": excite_weights,
        "excite_bias": excite_bias,
    }
    arrays = [_weights(name, type, shape, given.pop(name)) for name, type, shape in weight_ports]
    for name, value in given.items():
        if value is not None:
            raise ValueError(f"{name}: given, but the problem has no use for it")

    options = operator_options(schedule, precision, specialize)
    context, output = context_for(device, cache, tuning), np.empty(output_shape, dtype_of(output_type))
    sources, packed = [bytes_of(array) for array in inputs], [bytes_of(array) for array in arrays]
    interruptibly(lambda _: _native.run_operator(context, problem, options, sources, packed, bytes_of(output)))
    return output
