"""Parakeet's FastConformer as one ONNX graph, from samples to log probabilities.

It computes what transformers' `ParakeetForCTC` does, with all that is constant worked out beforehand.
Between layers, a value is `[1, frames, channels]`.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from fewgram import progress
from fewgram.acoustic.calibration import calibrate
from fewgram.acoustic.graph import Graph, Value
from fewgram.acoustic.pretrained import Pretrained
from fewgram.arrays import Floats

# In frames, about 41 seconds: no window of speech is longer. Frames further apart count as this far.
_FARTHEST = 512
_END = np.iinfo(np.int64).max


class _Distances(NamedTuple):
    """What attention needs for each distance from `frames - 1` down to `-frames`."""

    encodings: torch.Tensor
    rows: Value
    last_frame: Value
    frames: Value
    shifted_length: Value
    shifted_shape: Value


def write_conformer(source: Pretrained, path: Path) -> None:
    graph = Graph(path)
    encoder = source.model.encoder
    calibrate(source)
    with torch.inference_mode():
        hidden = _subsample(graph, _features(graph, "samples", source.extractor), encoder)
        distances = _distances(graph, hidden, encoder)
        for block in progress.track(encoder.layers, "Converting the acoustic model"):
            hidden = _block(graph, hidden, block, distances)
        logits = _exact_linear(graph, hidden, *_weights(source.model.ctc_head))
    graph.save("samples", graph.Squeeze(graph.LogSoftmax(logits), [0]))


def _features(graph: Graph, samples: Value, extractor: Any) -> Value:
    """Log mel energies, each band normalised over time, as `[1, 1, frames, bands]`."""
    width, hop, bins = extractor.win_length, extractor.hop_length, extractor.n_fft // 2 + 1
    signal = graph.Reshape(samples, [1, 1, -1])
    signal = graph.Conv(signal, [[[-(extractor.preemphasis or 0.0), 1.0]]], pads=[1, 0])
    waves = np.fft.rfft(np.diag(np.hanning(width)), extractor.n_fft).T
    fourier = np.concatenate([waves.real, waves.imag])[:, None]
    spectrum = graph.Conv(signal, fourier, strides=[hop], pads=[width // 2, width // 2 - hop])
    filters = np.tile(_array(extractor.mel_filters)[:, :bins], 2)
    energies = graph.Log(graph.Add(graph.MatMul(filters, graph.Mul(spectrum, spectrum)), 2.0**-24))
    centred = graph.Sub(energies, graph.ReduceMean(energies, [2]))
    frames = graph.Cast(graph.Shape(energies, start=2), to=1)
    spread = graph.Sqrt(graph.Div(graph.ReduceSumSquare(centred, [2]), graph.Sub(frames, 1.0)))
    normalised = graph.Div(centred, graph.Add(spread, 1e-5))
    return graph.Unsqueeze(graph.Transpose(normalised, perm=[0, 2, 1]), [0])


def _subsample(graph: Graph, hidden: Value, encoder: Any) -> Value:
    for layer in encoder.subsampling.layers:
        if isinstance(layer, torch.nn.Conv2d):
            shape = {"strides": layer.stride, "pads": 2 * layer.padding, "group": layer.groups}
            hidden = graph.Conv(hidden, _array(layer.weight), _array(layer.bias), **shape)
        else:
            hidden = graph.Relu(hidden)
    hidden = graph.Reshape(graph.Transpose(hidden, perm=[0, 2, 1, 3]), [0, 0, -1])
    return _exact_linear(graph, hidden, *_weights(encoder.subsampling.linear, encoder.input_scale))


def _distances(graph: Graph, hidden: Value, encoder: Any) -> _Distances:
    frames = graph.Shape(hidden, start=1, end=2)
    length = graph.Squeeze(frames)
    rows = graph.Range(graph.Sub(_FARTHEST + 1, length), graph.Add(_FARTHEST + 1, length), 1)
    last_frame = graph.Sub(frames, 1)
    width = graph.Add(frames, last_frame)
    return _Distances(
        encodings=encoder.encode_positions(torch.empty(1, _FARTHEST + 1, 0))[0],
        rows=graph.Clip(rows, 0, 2 * _FARTHEST),
        last_frame=last_frame,
        frames=frames,
        shifted_length=graph.Add(last_frame, graph.Mul(frames, width)),
        shifted_shape=graph.Concat([1, -1], frames, width, axis=0),
    )


def _block(graph: Graph, hidden: Value, block: Any, distances: _Distances) -> Value:
    hidden = graph.Add(hidden, _feed_forward(graph, hidden, block.norm_feed_forward1, block.feed_forward1))
    hidden = graph.Add(hidden, _attention(graph, hidden, block.norm_self_att, block.self_attn, distances))
    hidden = graph.Add(hidden, _convolution(graph, hidden, block.norm_conv, block.conv))
    hidden = graph.Add(hidden, _feed_forward(graph, hidden, block.norm_feed_forward2, block.feed_forward2))
    norm = block.norm_out
    return graph.LayerNormalization(hidden, _array(norm.weight), _array(norm.bias), epsilon=norm.eps)


def _feed_forward(graph: Graph, hidden: Value, norm: Any, layers: Any) -> Value:
    wide = _normalised_linear(graph, hidden, norm, *_weights(layers.linear1))
    return _activated_linear(graph, wide, *_weights(layers.linear2, 0.5))


def _attention(graph: Graph, hidden: Value, norm: Any, layers: Any, distances: _Distances) -> Value:
    heads, size = layers.bias_u.shape
    weights, biases = zip(*map(_weights, (layers.q_proj, layers.k_proj, layers.v_proj)), strict=True)
    bias = np.concatenate([biases[0] + _array(layers.bias_u).ravel(), *biases[1:]])
    query, key, value = graph.split(_normalised_linear(graph, hidden, norm, np.vstack(weights), bias), 3)

    # The keys of distances do not depend on the speech, so they are a table.
    table = _array(layers.relative_k_proj(distances.encodings) * layers.scaling)
    distance_keys = graph.Gather(table.reshape(-1, heads, size).swapaxes(0, 1), distances.rows, axis=1)
    distance_query = graph.Add(graph.Reshape(query, [-1, heads, size]), _array(layers.bias_v - layers.bias_u))
    by_distance = graph.FusedMatMul(graph.Transpose(distance_query, perm=[1, 0, 2]), distance_keys, transB=1)
    # Read in rows that are one shorter, each row starts a column earlier: distances become frames.
    flat = graph.Reshape(by_distance, [heads, -1])
    shifted = graph.Slice(flat, distances.last_frame, distances.shifted_length, [1])
    by_frame = graph.Slice(graph.Reshape(shifted, distances.shifted_shape), [0], distances.frames, [3])

    attended = graph.MultiHeadAttention(query, key, value, "", "", by_frame, num_heads=heads)
    return graph.linear(attended, *_weights(layers.o_proj))


def _convolution(graph: Graph, hidden: Value, norm: Any, layers: Any) -> Value:
    signal, gate = graph.split(_normalised_linear(graph, hidden, norm, *_weights(layers.pointwise_conv1)), 2)
    gated = graph.Mul(signal, graph.Sigmoid(gate))
    fused = torch.nn.utils.fuse_conv_bn_eval(layers.depthwise_conv, layers.norm)
    # ONNX Runtime has a fast depthwise convolution for images only.
    image = graph.Transpose(graph.Unsqueeze(gated, [1]), perm=[0, 3, 1, 2])
    shape = {"pads": 2 * [0, layers.padding], "group": fused.groups}
    image = graph.Conv(image, _array(fused.weight)[:, :, None], _array(fused.bias), **shape)
    mixed = graph.Squeeze(graph.Transpose(image, perm=[0, 2, 3, 1]), [1])
    return _activated_linear(graph, mixed, *_weights(layers.pointwise_conv2))


def _normalised_linear(graph: Graph, hidden: Value, norm: Any, weight: Floats, bias: Floats) -> Value:
    """A layer norm, then a linear layer.

    A few channels are far from zero or swing widely, and would leave the others no digits. So each is
    centred, and shares its size with its weights (SmoothQuant, Xiao et al. 2023), which costs no time.
    """
    mean, spread = _array(norm.usual_mean), _array(norm.usual_spread)
    scale = np.sqrt((spread + 0.1 * np.median(spread)) / (weight.std(axis=0) + 1e-6))
    gain, offset = _array(norm.weight) / scale, (_array(norm.bias) - mean) / scale
    normalised = graph.LayerNormalization(hidden, gain, offset, epsilon=norm.eps)
    return graph.linear(normalised, weight * scale, bias + weight @ mean)


def _activated_linear(graph: Graph, hidden: Value, weight: Floats, bias: Floats) -> Value:
    """SiLU, then a linear layer. Here the peaks differ by frame, so each frame gets its own scale."""
    active = graph.QuickGelu(hidden, alpha=1.0)
    peak = graph.Add(graph.ReduceMax(active, [2]), 1.0)
    product = graph.linear(graph.Mul(active, graph.Reciprocal(peak)), weight, np.zeros_like(bias))
    return graph.Add(graph.Mul(product, peak), bias)


def _exact_linear(graph: Graph, hidden: Value, weight: Floats, bias: Floats) -> Value:
    return graph.Add(graph.MatMul(hidden, weight.T), bias)


def _weights(layer: Any, scale: float = 1.0) -> tuple[Floats, Floats]:
    """The matrix and bias of a linear layer or a pointwise convolution."""
    weight = _array(layer.weight.flatten(1) * scale)
    return weight, np.zeros(len(weight), np.float32) if layer.bias is None else _array(layer.bias * scale)


def _array(tensor: Any) -> Floats:
    return np.asarray(tensor.detach(), np.float32)
