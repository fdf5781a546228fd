"""The names that programs for ONNX Runtime use to set it up. None of them has any effect."""

import enum

PROVIDER = "HalopsExecutionProvider"


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class SessionOptions:
    """Any attribute may be set."""

    def add_session_config_entry(self, key: str, value: str) -> None:
        pass


class RunOptions:
    """Any attribute may be set."""


def get_available_providers() -> list[str]:
    return [PROVIDER]
