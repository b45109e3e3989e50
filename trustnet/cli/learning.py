"""Commands that learn from labels."""

import json
from pathlib import Path

from trustnet.core.errors import InputError


def train(
    data: list[Path],
    *,
    out: Path,
    method: str = "trustnet",
    seed: int | None = None,
    config: Path | None = None,
    labels: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Train a detector on labelled accounts.

    Several sets give a general model, for platforms that it has not seen. Two or more of them need labels. A set
    without labels is taken as an ordinary crawl of mostly genuine accounts.

    Args:
        data: One or more sets, each a data folder, a table or an export.
        out: The model folder to write.
        method: trustnet, full, general, mapm, deeptrust, ucssvm or egsla.
    """
    from trustnet.core.atomic import require_replaceable
    from trustnet.detector import Detector
    from trustnet.pipeline.model_folder import MANIFEST

    require_replaceable(out, MANIFEST)
    Detector(method, config, device).fit([*data], genuine, labels or True, seed).save(out)
    return f"Wrote the model to {out}."


def finetune(
    data: Path,
    *,
    out: Path | None = None,
    model: Path | None = None,
    labels: Path | None = None,
    suggest: Path | None = None,
    count: int = 50,
    encoder_layers: int = 0,
    encoder: str | None = None,
    seed: int | None = None,
    config: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Adapt a model to a new platform from a few labels.

    Args:
        out: The model folder to write. Leave it out to get only the suggestions.
        model: The model to start from: a folder, or hf://OWNER/NAME (default: the general model).
        suggest: Write the accounts most worth labelling next to this table.
        count: How many accounts to suggest.
        encoder_layers: Also train this many top layers of a text encoder, best on a GPU.
        encoder: The text encoder to train (default: a multilingual MiniLM).
    """
    from trustnet.core.atomic import require_replaceable
    from trustnet.core.shipped import GENERAL_MODEL
    from trustnet.data.accounts import Data, Labels
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector
    from trustnet.pipeline.model_folder import MANIFEST

    if out is None and suggest is None:
        raise InputError("Give --out for the new model, --suggest for accounts to label, or both.")
    if out is not None:
        require_replaceable(out, MANIFEST)
        if out.resolve() == (model or GENERAL_MODEL).resolve():
            raise InputError(f"--out {out} is the model to start from. Choose another folder.")
    detector = Detector.load(model, device, config)
    source: tuple[Data, str | None, Labels] = (data, genuine, labels or True)
    if suggest is not None:
        check_output(suggest, data, labels)
        source = (detector.read(*source), None, True)
    if out is not None:
        detector.finetune(*source, encoder_layers, encoder, seed).save(out)
    if suggest is not None:
        write_table(detector.suggest(source[0], count), suggest)
    return f"Wrote {' and '.join(str(path) for path in (out, suggest) if path)}."


def evaluate(
    data: Path,
    *,
    out: Path | None = None,
    predictions: Path | None = None,
    model: Path | None = None,
    method: str = "trustnet",
    config: Path | None = None,
    folds: int | None = None,
    split: str | None = None,
    repeats: int = 1,
    seed: int | None = None,
    fake_share: float | None = None,
    baselines: bool = False,
    curves: bool = False,
    ablations: bool = False,
    labels: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str | None:
    """Cross-validate a method, or grade a model, on labelled accounts.

    Args:
        out: Write the metrics to this .json file.
        predictions: Write each tested account's prediction to this table.
        model: Grade this model on accounts that it was not trained on: a folder, general, or hf://OWNER/NAME.
        method: One method, or several to compare, joined by commas.
        folds: Make this many stratified folds (default: the fold column, or else 5).
        split: Make folds by group or time; or test on a benchmark's validation or test part.
        repeats: Cross-validate this many times, each with the next seed.
        seed: The seed of the folds and of training (default: the method's, which is 0).
        fake_share: Give the figures at this share of fakes, such as 0.02.
        baselines: Add a tree, naive Bayes, logistic regression, a forest, kNN and an SVM.
        curves: Add learning curves, over fewer labels and fewer accounts.
        ablations: Also run the method without each of its deep modules.
    """
    from trustnet.cli.display import show_evaluation
    from trustnet.core.atomic import new_file
    from trustnet.data.io.writing import check_output
    from trustnet.evaluation.comparison import evaluate as measure

    if out is not None:
        check_output(out, data, labels, config, suffixes=[".json"])
    result = measure(
        data,
        method,
        config,
        model=model,
        folds=folds,
        split=split,
        repeats=repeats,
        seed=seed,
        fake_share=fake_share,
        predictions=predictions,
        baselines=baselines,
        curves=curves,
        ablations=ablations,
        genuine=genuine,
        labels=labels or True,
        device=device,
    )
    show_evaluation(result)
    if out is not None:
        with new_file(out) as draft:
            draft.write_text(json.dumps(result, indent=2) + "\n")
    written = " and ".join(str(path) for path in (out, predictions) if path)
    return f"Wrote {written}." if written else None


def fit(arguments: list[str]) -> str | None:
    """Train one neural network with Lightning.

    usage: trustnet fit --config PATH --data.path PATH [options]

    options:
      --config PATH           A network's config, such as configs/sidn.yaml.
      --data.path PATH        The training data.
      --out PATH              The folder for logs, checkpoints and weights.
      --resume                Continue from the last checkpoint in --out.
      --start_from NAME       Start from shipped weights or a weights folder.
      --patience N            Stop after N validations without progress.
      --mixed_precision BOOL  Use half precision where the hardware has it.
      --tensorboard           Also log to TensorBoard.
      --print_config          Print every key of the config, and exit.

    Any key of the config is an option too, as in --trainer.max_epochs 5.
    `trustnet fit --config PATH --help` describes them all.
    """
    from trustnet.pipeline.training_data import FeatureDataModule
    from trustnet.training import lightning_cli

    return lightning_cli.fit(arguments, FeatureDataModule)
