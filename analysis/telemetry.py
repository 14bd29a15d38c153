"""Turns off the telemetry of the libraries whose switch is for the whole process.

FastAPI and the MCP SDK have a switch for each server, which is set where that server is built.
"""

# Every hook imports this, so it stays light.
import os
from types import ModuleType


def load_onnxruntime() -> ModuleType:
    """Import ONNX Runtime, which would otherwise keep a device id and report to Microsoft."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    # The variable comes too late for a program that has loaded the library already.
    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


def disable_hub_telemetry() -> None:
    """Call this before importing `huggingface_hub`, which would name the calling agent. It covers `hf_xet` too."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants

    # The variable is read once, and the program may have loaded the library already.
    constants.HF_HUB_DISABLE_TELEMETRY = True


def disable_pydantic_plugins() -> None:
    """An installed plugin, such as Logfire's, is shown every turn. Only for a process that is Continuity's own."""
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
