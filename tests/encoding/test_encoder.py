import shutil

import numpy as np
import polars as pl
import pytest
import tiny_models
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from trustnet import InputError
from trustnet.data.batches.pretrained import Pretrained
from trustnet.features.text.semantics import DEFAULT_ENCODER
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.features.text.topics import TopicFeatures
from trustnet.models.hardware import picks_int8
from trustnet.models.int8 import Int8Linear, TokenScaler, quantise_linear_layers
from trustnet.models.network import Backbone

pytestmark = pytest.mark.usefixtures("empty_cache")
needs_int8 = pytest.mark.skipif(not picks_int8(torch.device("cpu"), "auto"), reason="needs an x86 CPU")


def worst_error(found, exact):
    """Relative to how far texts lie apart. Cosines would hide a fault, as a random model's vectors are all alike."""
    return np.linalg.norm(found - exact, axis=1).max() / np.linalg.norm(exact - exact.mean(0), axis=1).mean()


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory, characters):
    """With the default, small weights, its layers would barely change the embeddings, and their faults not show."""
    return tiny_models.bert(tmp_path_factory.mktemp("bert"), characters, initializer_range=0.1)


@pytest.fixture
def texts(frames):
    return frames["posts"]["text"].head(120).to_list()


@pytest.fixture
def encoder(tiny_bert):
    def make(folder=tiny_bert, token_budget=2048, precision="float32", **options):
        made = TextEncoder.mean_pooled(Pretrained.pin(folder), precision=precision, **options)
        made.token_budget = token_budget
        return made

    return make


@pytest.mark.parametrize("token_budget", [1, 100, 100_000])
def test_batches_and_padding_give_what_transformers_gives_for_each_text_alone(tiny_bert, encoder, texts, token_budget):
    tokenizer, model = AutoTokenizer.from_pretrained(tiny_bert), AutoModel.from_pretrained(tiny_bert)
    with torch.no_grad():
        alone = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in texts]
    np.testing.assert_allclose(encoder(token_budget=token_budget).encode(texts), np.stack(alone), atol=2e-3)


def test_bfloat16_stays_close(encoder, texts):
    assert 0 < worst_error(encoder(precision="bfloat16").encode(texts), encoder().encode(texts)) < 0.05


@needs_int8
@pytest.mark.parametrize("flags", [[], ["avx512_bf16"]], ids=["float32", "bfloat16"])
def test_int8_stays_close(encoder, texts, monkeypatch, flags):
    for module in ("models.hardware", "models.inference"):
        monkeypatch.setattr(f"trustnet.{module}.cpu_flags", lambda: flags)
    monkeypatch.setattr("trustnet.models.inference._MIN_INT8_WIDTH", 0)
    quantised = encoder(precision="int8")
    assert 0 < worst_error(quantised.encode(texts), encoder().encode(texts)) < 0.05
    assert sum(isinstance(module, Int8Linear) for module in quantised.runner.network.modules()) == 12


@needs_int8
@pytest.mark.parametrize("activation", [torch.nn.Identity(), torch.nn.GELU()], ids=str)
@pytest.mark.parametrize("bias", [True, False])
def test_int8_rounds_each_token_alone_whatever_its_size(activation, bias):
    torch.manual_seed(0)
    linear, outlier_channel = torch.nn.Linear(64, 32, bias).requires_grad_(False), torch.tensor([30.0] + [1.0] * 63)
    example, tokens = activation(torch.randn(2, 50, 64)) * outlier_channel
    tokens *= torch.logspace(-2, 2, 50)[:, None]
    layer = Int8Linear(linear, TokenScaler(example))
    together = layer(tokens)
    assert torch.equal(together, torch.cat([layer(token[None]) for token in tokens]))
    assert ((together - linear(tokens)).norm(dim=1) / tokens.norm(dim=1)).max() < 0.05
    assert torch.equal(layer(torch.zeros(1, 64)), linear(torch.zeros(1, 64)))


@needs_int8
def test_int8_leaves_a_tied_weight_whole():
    class Tied(Backbone):
        def __init__(self):
            super().__init__()
            self.table, self.output = torch.nn.Embedding(500, 64), torch.nn.Linear(64, 500)
            self.output.weight = self.table.weight

        def calibrate(self, generator):
            self.output(self.table.weight[:8])

    backbone = Tied()
    before = backbone.table.weight.clone()
    quantise_linear_layers(backbone, 0)
    assert isinstance(backbone.output, Int8Linear)
    assert torch.equal(backbone.table.weight, before)


@needs_int8
def test_int8_stays_close_on_the_default_encoder(encoder, texts):
    """Downloads it. Only a pretrained model has outlier channels."""
    exact, rounded = (
        torch.from_numpy(encoder(DEFAULT_ENCODER, precision=name).encode(texts[:24])) for name in ("float32", "int8")
    )
    assert 0.995 < torch.cosine_similarity(exact, rounded).mean() < 1


def test_each_distinct_text_is_encoded_once_ever(encoder, texts):
    first, second = encoder(), encoder()
    cold = first.encode(texts * 2)
    assert first.encoded == len(set(texts))
    np.testing.assert_array_equal(second.encode(texts[::-1]), cold[: len(texts)][::-1])
    assert second.encoded == 0


def test_a_stopped_run_resumes(encoder, texts):
    def stop(vectors):
        raise KeyboardInterrupt

    stopped, resumed = encoder(token_budget=1), encoder(token_budget=1)
    with pytest.raises(KeyboardInterrupt):
        stopped.mean_by_account(pl.DataFrame({"account": 0, "text": texts}), 1, stop)
    resumed.encode(texts)
    assert 0 < stopped.encoded < len(set(texts)) == stopped.encoded + resumed.encoded


def test_the_cache_is_not_shared_across_weights_precision_or_length(encoder, tiny_bert, tmp_path):
    other = shutil.copytree(tiny_bert, tmp_path / "other")
    weights = load_file(other / "model.safetensors")
    save_file({name: tensor * 2 for name, tensor in weights.items()}, other / "model.safetensors")
    encoders = [encoder(), encoder(str(other)), encoder(precision="bfloat16"), encoder(max_tokens=4)]
    for each in encoders:
        each.encode(["足球联赛"])
    assert [each.encoded for each in encoders] == [1, 1, 1, 1]


def test_an_encoder_that_changed_or_is_incomplete_is_refused(encoder, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "bert")
    pinned = str(Pretrained.pin(str(folder)))
    weights = load_file(folder / "model.safetensors")
    save_file({name: tensor for name, tensor in weights.items() if "layer.1" not in name}, folder / "model.safetensors")
    with pytest.raises(InputError, match="has changed"):
        Pretrained.pin(pinned)
    with pytest.raises(InputError, match="has no weights for"):
        encoder(str(folder)).encode(["足球"])


def test_the_shipped_domain_classifier_knows_its_topics():
    """Downloads bert-base-chinese, under the shipped adapters."""
    titles = {
        "主队加时赛绝杀对手晋级季后赛": "sports",
        "沪指午后跳水券商板块领跌": "stocks",
        "考研英语阅读复习的五个方法": "education",
        "我军新型驱逐舰和航母编队的战斗力有多强": "military",
    }
    topics = TopicFeatures()
    assert len(topics.topics) == 11
    assert [topics.topics[best] for best in topics.classifier().encode(list(titles)).argmax(1)] == list(titles.values())
