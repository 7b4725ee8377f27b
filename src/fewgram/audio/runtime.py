"""ONNX Runtime, set up to share the processor and to send nothing anywhere."""

import os
from pathlib import Path
from typing import Any


def open_session(model: Path, threads: int) -> Any:
    # Its official builds report usage to Microsoft unless this is set before they start.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Plans are kept for each input length, and no two recordings have the same.
    options.enable_mem_pattern = False
    # A thread that spins while it waits takes the processor from other recordings.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
