"""Writing an ONNX graph as ordinary calls, with its matrix products in 8-bit integers."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from fewgram.arrays import Floats

Value = str
"""The name of a tensor in the graph."""

_PAGE = 4096
_MICROSOFT = "com.microsoft"
_MICROSOFT_OPERATORS = {"DynamicQuantizeMatMul", "FusedMatMul", "MultiHeadAttention", "QuickGelu"}


class Graph:
    """`graph.Add(value, 1.0)` appends that operator; arguments that are not values become constants."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._weights = path.with_suffix(".weights")
        self._weights.write_bytes(b"")
        self._names = (f"v{number}" for number in count())
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        return lambda *inputs, **attributes: self._append(operator, inputs, 1, attributes)[0]

    def split(self, value: Value, parts: int) -> list[Value]:
        return self._append("Split", (value,), parts, {"axis": -1, "num_outputs": parts})

    def linear(self, value: Value, weight: Floats, bias: Floats) -> Value:
        """`value @ weight.T + bias`, to about two digits."""
        integers, scales = quantize(weight)
        return self.DynamicQuantizeMatMul(value, integers.T, scales, "", bias)

    def save(self, source: Value, result: Value) -> None:
        """Write the function from the vector `source` to `result`."""
        inputs = [helper.make_tensor_value_info(source, onnx.TensorProto.FLOAT, ["length"])]
        outputs = [helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, self._path.stem, inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 21), helper.make_opsetid(_MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=10)
        self._path.write_bytes(model.SerializeToString())

    def _append(
        self, operator: str, inputs: tuple[Value | ArrayLike, ...], outputs: int, attributes: dict[str, Any]
    ) -> list[Value]:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        results = [next(self._names) for _ in range(outputs)]
        domain = _MICROSOFT if operator in _MICROSOFT_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
        return results

    def _constant(self, given: ArrayLike) -> Value:
        array = np.asarray(given)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        tensor = numpy_helper.from_array(array, next(self._names))
        if array.nbytes >= _PAGE:
            # Written at once, and not held until the end, which would take twice their size.
            with self._weights.open("ab") as weights:
                weights.write(bytes(-weights.tell() % _PAGE))
                set_external_data(tensor, self._weights.name, weights.tell(), array.nbytes)
                weights.write(array.tobytes())
            tensor.ClearField("raw_data")
        # A copy, because a message keeps the memory of a cleared field.
        self._constants.append(onnx.TensorProto.FromString(tensor.SerializeToString()))
        return tensor.name


def quantize(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers, and a scale for each row, whose product is near `weight`.

    Without VNNI, x86 adds the products of two neighbours in 16 bits, which overflow unless the two
    weights sum to at most 128. Bounding those sums keeps more digits than the usual 7-bit weights.
    """
    neighbours = weight[:, 0:-1:2] + weight[:, 1::2]
    largest = np.maximum(np.abs(weight).max(axis=1), np.abs(neighbours).max(axis=1))
    scales = np.maximum(largest, np.float32(1e-12)) / np.float32(127)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
