"""Real architectures at toy sizes, with random weights, saved as their libraries save them."""

import json

import numpy as np
import open_clip
import polars as pl
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
VISION = SIZES | {"image_size": 32, "patch_size": 8}


def save(folder, characters, make_model, *more):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    tokenizer = transformers.BertTokenizer(vocab={token: index for index, token in enumerate(vocabulary)})
    torch.manual_seed(0)
    for part in (tokenizer, make_model(SIZES | {"vocab_size": len(vocabulary)}), *more):
        part.save_pretrained(folder)
    return str(folder)


def bert(folder, characters, **config):
    return save(folder, characters, lambda text: transformers.BertModel(transformers.BertConfig(**text, **config)))


def siglip(folder, characters):
    def model(text):
        text |= {"max_position_embeddings": 24, "bos_token_id": 2, "eos_token_id": 3}
        made = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=VISION))
        made.logit_scale.data.fill_(3)
        return made

    return save(folder, characters, model, transformers.SiglipImageProcessor(size={"height": 32, "width": 32}))


def chinese_clip(folder, characters):
    def model(text):
        text |= {"initializer_range": 0.2}  # with the default, every text would get the same vector
        config = transformers.ChineseCLIPConfig(text_config=text, vision_config=VISION, projection_dim=16)
        return transformers.ChineseCLIPModel(config)

    processor = transformers.ChineseCLIPImageProcessor(
        size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32}
    )
    return save(folder, characters, model, processor)


def open_clip_model(folder, characters):
    config = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "patch_size": 8, "layers": 2, "width": 32, "head_width": 16},
        "text_cfg": {"context_length": 40, "vocab_size": 49408, "layers": 2, "width": 32, "heads": 2},
    }
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    return str(folder)


def pegasus(folder, vocabulary):
    """Like Randeng-Pegasus, it has vocab.txt and no tokenizer."""
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
    }
    torch.manual_seed(0)
    config = transformers.PegasusConfig(
        vocab_size=len(vocabulary),
        d_model=16,
        max_position_embeddings=128,
        init_std=1.0,
        tie_word_embeddings=False,
        **sizes,
    )
    transformers.PegasusForConditionalGeneration(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    return str(folder)


def timm_model(folder):
    folder.mkdir()
    torch.manual_seed(0)
    model = timm.create_model("test_convnext")
    save_file(model.state_dict(), folder / "model.safetensors")
    config = {"architecture": "test_convnext", "num_classes": 1000, "pretrained_cfg": model.pretrained_cfg}
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


def forgery_set(folder):
    """Grey noise is authentic, a red square on it a splice, and a blue tint generated."""
    folder.mkdir()
    rng, rows = np.random.default_rng(0), []
    for number in range(72):
        kind = ["authentic", "authentic", "splice", "generated"][number % 4]
        pixels, mask = rng.integers(90, 140, (64, 64, 3), np.uint8), np.zeros((64, 64), np.uint8)
        if kind == "splice":
            top, left = rng.integers(0, 40, 2)
            mask[top : top + 24, left : left + 24] = 255
            pixels[mask > 0] = (230, 20, 20)
            Image.fromarray(mask).save(folder / f"{number}-mask.png")
        pixels[..., 2] += np.uint8(100 * (kind == "generated"))
        Image.fromarray(pixels).save(folder / f"{number}.png")
        rows.append(
            (f"{number}.png", kind, f"{number}-mask.png" if mask.any() else None, "train" if number < 56 else "test")
        )
    pl.DataFrame(rows, ["image", "kind", "mask", "split"], orient="row").write_csv(folder / "labels.csv")
    return folder
