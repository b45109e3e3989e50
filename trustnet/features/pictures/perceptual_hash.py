"""A perceptual hash of 256 bits that survives resizing, compression and small crops.

As in pHash, the bits are the signs of low DCT frequencies. A crop moves the higher ones too far, so the hash takes a
few frequencies from each of seven maps: brightness, and GIST-like maps of the strength and direction of edges.
"""

import itertools
import math

import numpy as np
from PIL import Image

BITS = 256

_SIDE, _CELLS = 96, 32
_BITS_OF_MAPS = (48, 40, 40, 40, 32, 32, 24)
_FAINT_EDGE = 4  # grey levels a pixel. The direction of a fainter edge is compression noise
_MIN_CONTRAST = 3  # standard deviation, in grey levels

_centres = (np.arange(_CELLS) + 0.5) / _CELLS
# The DCT under a window, since the margins are what crops and watermarks change.
_WAVES = np.cos(np.pi * np.outer(_centres, np.arange(8))) * np.sqrt(np.sin(np.pi * _centres))[:, None]
_BASIS = np.linalg.qr(_WAVES).Q.T
# From the lowest frequency up, without the mean.
_ROWS, _COLUMNS = np.array(sorted(itertools.product(range(8), repeat=2), key=lambda wave: math.hypot(*wave))[1:]).T


def perceptual_hash(picture: Image.Image) -> bytes | None:
    """Return the hash of `picture`, or None if it is blank: one colour, which has no features to match."""
    fine = np.asarray(picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float32)
    if fine.std() < _MIN_CONTRAST:
        return None
    coarse = _pooled(fine)
    (strength, *directions), (coarse_strength, *coarse_directions) = map(_pooled, _edges(fine)), _edges(coarse)
    maps = np.stack([coarse, strength, *directions, *coarse_directions, strength / coarse_strength])
    spectra = (_BASIS @ (maps - maps.mean((1, 2), keepdims=True)) @ _BASIS.T)[:, _ROWS, _COLUMNS]
    return np.packbits(spectra[np.arange(len(_ROWS)) < np.array(_BITS_OF_MAPS)[:, None]] > 0).tobytes()


def _edges(grey: np.ndarray) -> list[np.ndarray]:
    """The strength of the gradient, and the cosine and sine of twice its angle."""
    down, across = np.gradient(grey)
    length = np.hypot(down, across)
    damped = (length + _FAINT_EDGE) ** 2
    return [np.sqrt(length + 1), (across**2 - down**2) / damped, 2 * across * down / damped]


def _pooled(values: np.ndarray) -> np.ndarray:
    return values.reshape(_CELLS, -1, _CELLS, _SIDE // _CELLS).mean((1, 3))
