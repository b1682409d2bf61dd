"""Image features from the first layers of DINOv2-small (Oquab et al., 2023), in numpy."""

import io
from functools import cache

import cv2
import numpy as np

from ..arrays import Floats, Pixels
from ..assets import asset_path
from ..linear import product

INPUT, PATCH = 224, 14
GRID = INPUT // PATCH
TAPS = (3, 6, 9)  # the layers whose output is used; the later ones are never run
_HEADS = 6
_MEAN, _STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def convert(content: bytes) -> bytes:
    """The published weights as an .npz of half floats, with every constant factor folded in."""
    from safetensors.numpy import load  # only set-up needs it: the add-on's zip holds the result

    source = load(content)
    kernel = source["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0) / _STD[:, None]
    bias = source["embeddings.patch_embeddings.projection.bias"] - np.einsum("yxcd,c->d", kernel, _MEAN)
    positions = source["embeddings.position_embeddings"][0]
    side, width = int(np.sqrt(len(positions))), positions.shape[1]
    grid = cv2.resize(positions[1:].reshape(side, side, width), (GRID, GRID), interpolation=cv2.INTER_CUBIC)
    weights = {
        "patch": kernel.reshape(-1, width),
        "start": np.vstack(
            [source["embeddings.cls_token"][0] + positions[0], grid.reshape(-1, width) + bias]
        ),
    }
    for layer in range(TAPS[-1]):
        prefix = f"encoder.layer.{layer}."
        own = {name.removeprefix(prefix): value for name, value in source.items()}
        weights |= {f"{layer}.{name}": matrix for name, matrix in _fold(own).items()}
    file = io.BytesIO()
    np.savez(file, **{name: value.astype(np.float16) for name, value in weights.items()})
    return file.getvalue()


def _fold(own: dict[str, Floats]) -> dict[str, Floats]:
    """One layer as four affine maps (inputs + 1, outputs)."""

    def affine(name: str, norm: str | None = None) -> Floats:
        weight, bias = own[f"{name}.weight"].T, own[f"{name}.bias"]
        if norm:
            weight, bias = (
                weight * own[f"{norm}.weight"][:, None],
                bias + own[f"{norm}.bias"] @ weight,
            )
        return np.vstack([weight, bias])

    query, key, value = (affine(f"attention.attention.{n}", "norm1") for n in ("query", "key", "value"))
    return {
        "qkv": np.hstack([query / np.sqrt(query.shape[1] // _HEADS), key, value]),
        "mix": affine("attention.output.dense") * own["layer_scale1.lambda1"],
        "up": affine("mlp.fc1", "norm2"),
        "down": affine("mlp.fc2") * own["layer_scale2.lambda1"],
    }


@cache
def load_weights() -> dict[str, Floats]:
    with np.load(asset_path("backbone"), allow_pickle=False) as file:
        return {name: value.astype(np.float32) for name, value in file.items()}


def features(image: Pixels) -> Floats:
    """Normalised tokens (taps, GRID, GRID, 384) of an image (INPUT, INPUT, 3)."""
    matrices = load_weights()

    def apply(name: str, x: Floats) -> Floats:
        y = product(x, matrices[name][:-1])
        y += matrices[name][-1]
        return y

    patches = image.reshape(GRID, PATCH, GRID, PATCH, 3).swapaxes(1, 2).reshape(GRID**2, -1)
    tokens = matrices["start"].copy()
    tokens[1:] += product(patches * np.float32(1 / 255), matrices["patch"])
    tapped = []
    for layer in range(TAPS[-1]):
        heads = apply(f"{layer}.qkv", _normalised(tokens)).reshape(len(tokens), 3, _HEADS, -1)
        tokens += apply(
            f"{layer}.mix", np.hstack([_attend(*head) for head in heads.transpose(2, 1, 0, 3).copy()])
        )
        tokens += apply(f"{layer}.down", _gelu(apply(f"{layer}.up", _normalised(tokens))))
        if layer + 1 in TAPS:
            tapped.append(_normalised(tokens[1:]).reshape(GRID, GRID, -1))
    return np.array(tapped)


def _normalised(x: Floats) -> Floats:
    x = x - x.mean(axis=1, keepdims=True)
    x /= np.sqrt(np.einsum("nd,nd->n", x, x) / x.shape[1] + 1e-6)[:, None]
    return x


def _attend(query: Floats, key: Floats, value: Floats) -> Floats:
    scores = product(query, key.T)
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -50, out=scores), out=scores)  # denormal numbers are slow
    return product(scores, value) / scores.sum(axis=1, keepdims=True)


def _gelu(x: Floats) -> Floats:
    """x·σ(1.5958x + 0.0714x³), the usual tanh form, in place."""
    t = x * x
    t *= -0.0713548
    t -= 1.5957691
    t *= x
    np.exp(np.clip(t, -30, 30, out=t), out=t)
    t += 1
    x /= t
    return x
