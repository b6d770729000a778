"""Read the `network` of a document, with weights inline or from a file of tensors."""

import os

import numpy as np

from actcli.data import Document, Layer
from actcli.errors import Error, excerpt, suggestion
from actcli.inputs.arrays import read_weights
from actcli.inputs.markup import place_of
from actcli.inputs.stored import StoredArray
from actcli.inputs.traces import is_absent, read_numbers, text_of

_LAYER_KEYS = ("weight", "bias", "activation", "name")


def with_network(document: Document, top: dict, file: str) -> Document:
    given = top["network"]
    if not isinstance(given, list) or not all(
        isinstance(layer, dict) and "weight" in layer for layer in given
    ):
        raise Error(
            f"{place_of(file, top, 'network')}: this is no list of layers.",
            "Write each as '- weight: [[1, 0], [0, 1]]'.",
        )
    path = text_of(top.get("weights")) and os.path.join(os.path.dirname(file), text_of(top["weights"]))
    tensors, shards = _tensors(path) if path else ({}, [])
    layers: list[Layer] = []
    for i, keys in enumerate(given):
        place = f"{place_of(file, given, i)}, layer {i + 1}"
        layer = _layer(keys, tensors, file, place)
        if layers and layer.weight.shape[1] != len(layers[-1].weight):
            raise Error(
                f"{place}: its weight has shape {layer.weight.shape}, which does not fit after layer {i}'s "
                f"{layers[-1].weight.shape}.",
                "Weights are [outputs, inputs].",
            )
        layers.append(layer)
    return document._replace(layers=layers, paths=[path, *shards] if path else [])


def _tensors(path: str) -> tuple[dict[str, StoredArray], list[str]]:
    try:
        with open(path, "rb") as file:
            found = read_weights(path, file)
    except OSError as error:
        raise Error(f"{path}: {error.strerror}.", "Give 'weights:' a path from the network's file.") from None
    if found is None:
        raise Error(f"{path}: it holds no tensors.", "Save the state dict as .pt, .safetensors or .npz.")
    return found


def _layer(keys: dict, tensors: dict[str, StoredArray], file: str, place: str) -> Layer:
    for key in keys:
        if key not in _LAYER_KEYS:
            raise Error(
                f"{place}: {excerpt(key)} is not a key.", suggestion(key, _LAYER_KEYS) or "Remove it."
            )

    weight = _array(keys, "weight", tensors, file, place)
    bias = None if is_absent(keys.get("bias")) else _array(keys, "bias", tensors, file, place)
    if weight.ndim != 2 or not weight.size:
        raise Error(f"{place}: its weight has shape {weight.shape}.", "Give a matrix, [outputs, inputs].")
    if bias is not None and bias.shape != weight.shape[:1]:
        raise Error(
            f"{place}: its bias has shape {bias.shape} and its weight {weight.shape}.", "Give one per output."
        )
    return Layer(weight, bias, text_of(keys.get("activation")) or "identity")


def _array(keys: dict, key: str, tensors: dict[str, StoredArray], file: str, place: str) -> np.ndarray:
    """A layer's weight or bias: written out, or the name of a tensor."""
    source = keys[key]
    if not isinstance(source, str):
        values = read_numbers(keys, key, file)
    elif source in tensors:
        values = tensors[source][:].reshape(tensors[source].stored_shape)
    else:
        mend = suggestion(source, tensors) or "Name a tensor of the file given as 'weights:'."
        raise Error(f"{place}: there is no tensor {excerpt(source)}.", mend)
    if not np.isfinite(values).all():
        raise Error(f"{place}: its {key} holds a value that is not finite.", "Correct it.")
    return values
