"""A common interface to the dual encoders of transformers and open_clip."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import torch
from PIL.Image import Resampling
from torch import Tensor, nn

from trustnet.core.errors import InputError
from trustnet.data.batches.decoding import Framing
from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Padded
from trustnet.models.consistency.tokenizers import CaptionTokenizer, OpenClipTokenizer, TransformersTokenizer
from trustnet.models.network import Backbone
from trustnet.models.pixels import Standardise, calibration_pictures

Tower = Literal["texts", "pictures"]


class DualEncoder(Backbone, ABC):
    """A model that embeds texts and pictures in one space. The embeddings are not normalised.

    Args:
        source: The pretrained model.
    """

    config_file: ClassVar[str]
    tokenizer: ClassVar[type[TransformersTokenizer | OpenClipTokenizer]]
    towers: ClassVar[dict[Tower, set[str]]]  # the children of `model` that only one tower uses
    model: Any
    framing: Framing
    scale: float
    _reads_pictures = True

    @abstractmethod
    def __init__(self, source: Pretrained) -> None:
        super().__init__()

    @abstractmethod
    def texts(self, tokens: Padded) -> Tensor:
        """Embed texts.

        Args:
            tokens: Their padded token ids.
        """

    @abstractmethod
    def pictures(self, pixels: Tensor) -> Tensor:
        """Embed pictures.

        Args:
            pixels: Bytes of shape `[pictures, 3, side, side]`.
        """

    def pictures_and_patches(self, pixels: Tensor, depths: list[int]) -> tuple[Tensor, list[Tensor]]:
        """Embed `pixels`, and also return the states of their patches after each of the layers `depths`."""
        raise NotImplementedError

    def keep_only(self, tower: Tower) -> None:
        """Drop the other tower, whose weights would be converted and moved for nothing."""
        self._reads_pictures = tower == "pictures"
        for name in (
            self.towers["texts" if self._reads_pictures else "pictures"] & dict(self.model.named_children()).keys()
        ):
            setattr(self.model, name, None)

    def calibrate(self, generator: torch.Generator) -> None:
        if self._reads_pictures:
            self.pictures(calibration_pictures(self.framing.side, generator))


class TransformersDualEncoder(DualEncoder):
    """SigLIP, fixed-resolution SigLIP2, Chinese-CLIP or CLIP, loaded by transformers.

    Args:
        source: The pretrained model.
    """

    config_file = "config.json"
    tokenizer = TransformersTokenizer
    towers: ClassVar = {"texts": {"text_model"}, "pictures": {"vision_model"}}

    def __init__(self, source: Pretrained) -> None:
        from transformers import AutoImageProcessor

        super().__init__(source)
        self.model = source.load_model()
        if self.model.config.model_type not in ("siglip", "chinese_clip", "clip"):
            raise InputError(f"{source.name} is no SigLIP, Chinese-CLIP or CLIP model of a fixed resolution.")
        for module in self.model.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.register_forward_pre_hook(_sequence_first_in_memory)
        processor = source.load(AutoImageProcessor)
        side, keeps_shape = self.model.config.vision_config.image_size, processor.size.get("shortest_edge") is not None
        self.framing = Framing(side, keeps_shape, Resampling(processor.resample))
        self.standardise = Standardise(processor.image_mean, processor.image_std)
        self.scale = self.model.logit_scale.exp().item()

    def texts(self, tokens: Padded) -> Tensor:
        return self.model.get_text_features(tokens.values.long(), attention_mask=tokens.mask).pooler_output

    def pictures(self, pixels: Tensor) -> Tensor:
        return self.model.get_image_features(self.standardise(pixels).to(self.dtype)).pooler_output

    def pictures_and_patches(self, pixels: Tensor, depths: list[int]) -> tuple[Tensor, list[Tensor]]:
        config = self.model.config.vision_config
        if not depths or not all(1 <= depth <= config.num_hidden_layers for depth in depths):
            raise InputError(f"depths is {depths}, but the encoder has the layers 1 to {config.num_hidden_layers}.")
        output = self.model.get_image_features(self.standardise(pixels).to(self.dtype), output_hidden_states=True)
        count = (config.image_size // config.patch_size) ** 2  # a class token comes before them
        return output.pooler_output, [output.hidden_states[depth][:, -count:] for depth in depths]


class OpenClipDualEncoder(DualEncoder):
    """A dual encoder loaded by open_clip.

    Args:
        source: The pretrained model.
    """

    config_file = "open_clip_config.json"
    tokenizer = OpenClipTokenizer
    towers: ClassVar = {"texts": {"text", "transformer", "token_embedding"}, "pictures": {"visual"}}

    def __init__(self, source: Pretrained) -> None:
        import open_clip

        super().__init__(source)
        with source.as_local_dir() as name:
            self.model = open_clip.create_model(name, require_pretrained=True).eval().requires_grad_(False)
        given = open_clip.get_model_preprocess_cfg(self.model)
        side = int(torch.tensor(given["size"]).max())
        self.framing = Framing(side, given["resize_mode"] == "shortest", Resampling[given["interpolation"].upper()])
        self.standardise = Standardise(given["mean"], given["std"])
        self.scale = self.model.logit_scale.exp().item()

    def texts(self, tokens: Padded) -> Tensor:
        return self.model.encode_text(tokens.values.long())

    def pictures(self, pixels: Tensor) -> Tensor:
        return self.model.encode_image(self.standardise(pixels).to(self.dtype))


def _sequence_first_in_memory(module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """SigLIP's pooling transposes its inputs, and on those a frozen projection runs many times slower."""
    return tuple(tensor.transpose(0, 1).contiguous().transpose(0, 1) for tensor in inputs)


LIBRARIES: dict[str, type[DualEncoder]] = {"transformers": TransformersDualEncoder, "open_clip": OpenClipDualEncoder}


def pin_encoder(reference: str, library: str) -> Pretrained:
    """Pin a dual encoder to its exact weights.

    Args:
        reference: A hub name, with or without `@revision`, or a folder.
        library: `transformers` or `open_clip`.
    """
    return Pretrained.pin(reference, LIBRARIES[library].config_file)


def load_tokenizer(source: Pretrained, library: str) -> CaptionTokenizer:
    """Load a dual encoder's tokenizer.

    Args:
        source: The pretrained model.
        library: `transformers` or `open_clip`.
    """
    return LIBRARIES[library].tokenizer(source)
