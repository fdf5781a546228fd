"""The keyword arguments that every call shares."""

import functools
import logging
import os
from collections.abc import Iterable
from typing import Literal, get_args

from . import _native

Path = str | os.PathLike[str]
# True is the user's own folder, and None or False is none.
Cache = Path | bool | None
Type = Literal["f32", "f16"]
Precision = Literal["exact", "fast"]
# In the order of the C++ enumeration.
InputStorage = Literal["auto", "buffer", "image"]


def _warn(message: bytes) -> None:
    logging.getLogger("halops").warning("%s", message.decode(errors="replace"))


_warn_once = functools.cache(_warn)
_shared_context = functools.lru_cache(maxsize=8)(_native.open_context)


def check_device(device: int | None) -> int | None:
    if device is not None and device not in range(len(_native.devices())):
        raise ValueError(f"device: {device!r} is not the index of one of halops.devices()")
    return None if device is None else int(device)


def context_for(
    device: int | None, cache: Cache, tuning: Path | None, profile: str | None = None, low_priority: bool = False
) -> _native.Context:
    device = check_device(device)
    if cache is True:
        own = _native.user_cache_folder(_warn_once)
        cache = own if os.path.isabs(own) else None
    cache, tuning = (os.path.expanduser(path) if path else None for path in (cache, tuning))
    # A tuning file may change between calls.
    if tuning:
        return _native.open_context(device, cache, tuning, profile, bool(low_priority), _warn)
    return _shared_context(device, os.path.abspath(cache) if cache else None, None, profile, bool(low_priority), _warn)


def names_in(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _is_fast(precision: Precision) -> bool:
    if precision not in ("exact", "fast"):
        raise ValueError(f"precision: {precision!r} is neither 'exact' nor 'fast'")
    return precision == "fast"


def operator_options(schedule: str | None, precision: Precision, specialize: bool) -> _native.Options:
    return _native.Options(schedule or "", _is_fast(precision), bool(specialize))


def network_options(
    type: Type | None,
    keep_f32: Iterable[str],
    precision: Precision,
    specialize: bool,
    input_storage: InputStorage = "auto",
) -> _native.NetworkOptions:
    if type not in (None, "f32", "f16"):
        raise ValueError(f"type: {type!r} is neither 'f32' nor 'f16'")
    if input_storage not in get_args(InputStorage):
        raise ValueError(f"input_storage: {input_storage!r} is not one of {get_args(InputStorage)}")
    storage = get_args(InputStorage).index(input_storage)
    return _native.NetworkOptions(type or "", names_in(keep_f32), _is_fast(precision), bool(specialize), storage)
