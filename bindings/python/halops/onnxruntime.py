"""halops as a plug-in execution provider of ONNX Runtime. Only `enable` and `disable` need the onnxruntime package."""

import functools
import logging
import numbers
import os
import pathlib
from collections.abc import Iterable, Sequence
from typing import Any

from . import _native
from ._ignored import PROVIDER
from ._settings import Cache, InputStorage, Path, Precision, Type, check_device, names_in, network_options

__all__ = ["disable", "enable", "get_ep_name", "get_ep_names", "get_library_path"]

# The first whose InferenceSession takes a plug-in by its name.
_OLDEST_FOR_ENABLE = (1, 25)

# The provider's options while it is enabled, and otherwise None.
_options: dict[str, str] | None = None


def get_ep_name() -> str:
    """The provider's name."""
    return PROVIDER


def get_ep_names() -> list[str]:
    """The names of all the providers in the library, which has one."""
    return [PROVIDER]


def get_library_path() -> str:
    """The library, for `onnxruntime.register_execution_provider_library` or its like in another language."""
    path = pathlib.Path(_native.__file__).with_name("libhalops_onnxruntime.so")
    if not path.exists():
        raise FileNotFoundError(f"{path}: this halops was built without ONNX Runtime's headers, and has no provider")
    return str(path)


def enable(
    *,
    device: int | None = None,
    type: Type | None = None,
    keep_f32: Iterable[str] = (),
    precision: Precision = "exact",
    specialize: bool = False,
    cache: Cache = True,
    tuning: Path | None = None,
    low_priority: bool = False,
    input_storage: InputStorage = "auto",
    replay: bool = True,
    threads: int = 0,
    max_plans: int = 32,
    take_small_parts: bool = False,
) -> None:
    """Makes every later `onnxruntime.InferenceSession` put halops before the providers that it is given.

    The first ten keywords are `halops.InferenceSession`'s. `threads` compile at once, and `max_plans` sets of shapes
    stay planned. `take_small_parts` also takes what is not worth its copies. A later call replaces all the options.
    """
    # A session would answer a bad option by falling back to the CPU, so they are all checked here.
    keep_f32 = names_in(keep_f32)
    network_options(type, keep_f32, precision, specialize, input_storage)
    if any("," in name for name in keep_f32):
        raise ValueError("keep_f32: the provider cannot take a name that has a comma")
    if not isinstance(threads, numbers.Integral) or not 0 <= threads <= 256:
        raise ValueError(f"threads: {threads!r} is not a whole number from 0 to 256")
    if not isinstance(max_plans, numbers.Integral) or not 1 <= max_plans < 2**31:
        raise ValueError(f"max_plans: {max_plans!r} is not a whole number of at least 1")
    if (device is not None or tuning) and _has_driver():
        _native.open_context(check_device(device), None, _absolute(tuning) or None, None, False, lambda _: None)

    options = {
        "device": None if device is None else int(device),
        "type": type,
        "keep_f32": ",".join(keep_f32) or None,
        "precision": precision,
        "specialize": int(bool(specialize)),
        "cache": None if cache is True else _absolute(cache or None),
        "tuning": _absolute(tuning) or None,
        "low_priority": int(bool(low_priority)),
        "input_storage": input_storage,
        "replay": int(bool(replay)),
        "threads": int(threads),
        "max_plans": int(max_plans),
        "take_small_parts": int(bool(take_small_parts)),
    }
    _install()
    global _options
    _options = {name: str(value) for name, value in options.items() if value is not None}


def disable() -> None:
    """Leaves later sessions with the providers that they are given. Those that exist keep halops."""
    global _options
    _options = None


def _absolute(path: Path | None) -> str:
    return os.path.abspath(os.path.expanduser(path)) if path else ""


def _has_driver() -> bool:
    try:
        return bool(_native.devices())
    except RuntimeError:
        return False


@functools.cache
def _install() -> None:
    """Registers the library, and wraps the method through which a session gets its providers.

    The class itself is changed, so a library that has already imported it, or derived from it, is reached too.
    """
    import onnxruntime

    if tuple(int(part) for part in onnxruntime.__version__.split(".")[:2]) < _OLDEST_FOR_ENABLE:
        raise RuntimeError(f"enable needs onnxruntime 1.25 or later, but this is {onnxruntime.__version__}")
    if all(device.ep_name != PROVIDER for device in onnxruntime.get_ep_devices()):
        onnxruntime.register_execution_provider_library(PROVIDER, get_library_path())
    create = onnxruntime.InferenceSession._create_inference_session

    @functools.wraps(create)
    def create_with_halops(session: Any, providers: Any, provider_options: Any, *more: Any, **named: Any) -> Any:
        options = _options
        # After a provider has failed, ONNX Runtime passes its own list of those to fall back on.
        is_fallback = providers is not None and providers is getattr(session, "_fallback_providers", None)
        if options is None or is_fallback or _saves_its_model(session._sess_options):
            return create(session, providers, provider_options, *more, **named)
        # Options that the program has given to halops in its SessionOptions win over those of `enable`.
        prefix = f"ep.{PROVIDER.lower()}."
        options = {
            name: value for name, value in options.items() if _entry(session._sess_options, prefix + name) is None
        }
        with_halops = _with_halops_first(providers or [], provider_options, options)
        try:
            return create(session, *with_halops, *more, **named)
        except Exception as error:
            # ONNX Runtime's own fallback misses a failure to compile, and forgets the program's providers.
            if not session._enable_fallback:
                raise
            reason = str(error)
        made = create(session, providers, provider_options, *more, **named)
        logging.getLogger("halops").warning("this session is without halops, with which it failed: %s", reason)
        return made

    onnxruntime.InferenceSession._create_inference_session = create_with_halops


def _entry(session_options: Any, key: str) -> str | None:
    try:
        return None if session_options is None else str(session_options.get_session_config_entry(key))
    except RuntimeError:
        return None


def _saves_its_model(session_options: Any) -> bool:
    path = getattr(session_options, "optimized_model_filepath", "")
    saves = bool(path) or _entry(session_options, "ep.context_enable") == "1"
    if saves:
        logging.getLogger("halops").warning("ONNX Runtime cannot save halops's parts, so a session that saves has none")
    return saves


def _with_halops_first(providers: Any, their_options: Any, options: dict[str, str]) -> tuple[Any, Any]:
    """Both arguments are InferenceSession's. Options that they give to halops win over those of `enable`."""
    import onnxruntime
    from onnxruntime.capi.onnxruntime_inference_collection import check_and_normalize_provider_args

    available: Sequence[str] = [PROVIDER, *onnxruntime.get_available_providers()]
    if not providers:
        their_options = None
    given = dict(zip(*check_and_normalize_provider_args(providers, their_options, available), strict=True))
    own = options | given.pop(PROVIDER, {})
    return [PROVIDER, *given], [own, *given.values()]
