"""`trustnet fit`: train any one network with LightningCLI, and export its best weights."""

import sys
from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.loggers import CSVLogger, TensorBoardLogger

from trustnet.core.atomic import new_folder, require_replaceable
from trustnet.core.errors import InputError
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.models.hardware import MIXED_PRECISION, pick_device, pick_dtype
from trustnet.models.module import NetworkModule, quiet_lightning
from trustnet.models.weights import SETTINGS_FILE


class NetworkCLI(LightningCLI):
    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, help="Folder for the logs, checkpoints and weights.")
        parser.add_argument("--resume", action="store_true", help="Go on from the last checkpoint in --out.")
        parser.add_argument(
            "--start_from", type=str | None, help="Weights to train further: a shipped name or a folder."
        )
        parser.add_argument("--patience", type=int, default=5, help="Validations without progress before stopping.")
        parser.add_argument(
            "--mixed_precision", type=bool, default=False, help="Train in half precision where the hardware has it."
        )
        parser.add_argument("--tensorboard", action="store_true", help="Also log to TensorBoard, in --out.")

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        options, folder = self.config_init.trainer, self.config.out / "checkpoints"
        self.best = ModelCheckpoint(folder, "best", monitor="val_loss", enable_version_counter=False)
        latest = ModelCheckpoint(folder, "last", enable_version_counter=False)
        stop = EarlyStopping("val_loss", patience=self.config.patience, check_on_train_epoch_end=False)
        kwargs["callbacks"] = [*(options.callbacks or []), stop, self.best, latest]
        if options.logger is None:
            kwargs["logger"] = [CSVLogger(self.config.out, "logs"), *self._tensorboard()]
        elif self.config.tensorboard:
            raise InputError("--trainer.logger replaces all loggers. Leave it out, or leave out --tensorboard.")
        if options.precision is None and self.config.mixed_precision:
            device = pick_device("cpu" if options.accelerator == "cpu" else "auto")
            kwargs["precision"] = MIXED_PRECISION[pick_dtype(device)]
        return super().instantiate_trainer(**kwargs)

    def _tensorboard(self) -> list[TensorBoardLogger]:
        try:
            return [TensorBoardLogger(self.config.out, "tensorboard")] if self.config.tensorboard else []
        except ModuleNotFoundError as error:
            raise InputError("TensorBoard is not installed. Run `pip install '.[tensorboard]'`.") from error


def fit(arguments: list[str], datamodule: type[WindowDataModule]) -> str | None:
    """Train as the command line `arguments` say, on a `datamodule` of that class, and return a summary."""
    with quiet_lightning():
        return _train(
            NetworkCLI(
                NetworkModule,
                datamodule,
                subclass_mode_model=True,
                args=arguments,
                run=False,
                seed_everything_default=0,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
                parser_kwargs={"prog": "trustnet fit"},
                trainer_defaults={
                    "enable_progress_bar": sys.stderr.isatty(),
                    "enable_model_summary": False,
                    "num_sanity_val_steps": 0,
                },
            )
        )


def _train(cli: NetworkCLI) -> str | None:
    out = cli.config.out
    last = out / "checkpoints" / "last.ckpt"
    if cli.config.resume and not last.is_file():
        raise InputError(f"{out} holds no run to resume. Leave out --resume to start one.")
    if last.is_file() and not cli.config.resume:
        raise InputError(f"{out} holds an earlier run. Add --resume to go on with it, or choose another --out.")
    require_replaceable(out / "weights", SETTINGS_FILE)
    cli.model.start_from = cli.config.start_from
    cli.datamodule.setup("fit")  # bad data is refused before anything is written
    cli.trainer.fit(cli.model, cli.datamodule, ckpt_path=last if cli.config.resume else None, weights_only=True)
    if not cli.best.best_model_path:  # stopped before the first validation
        return None
    (figures,) = cli.trainer.validate(cli.model, cli.datamodule, cli.best.best_model_path, False, weights_only=True)
    if not cli.trainer.is_global_zero:
        return None
    with new_folder(out / "weights", SETTINGS_FILE) as draft:
        cli.model.network.weights().save(draft)
        (draft / "README.md").write_text(_card(cli, dict(figures)), encoding="utf-8")
    summary = ", ".join(f"{name} {value:.4f}" for name, value in figures.items())
    return f"Wrote the best weights ({summary}) to {out / 'weights'}."


def _card(cli: NetworkCLI, figures: dict[str, float]) -> str:
    data = cli.datamodule
    return "\n".join(
        [
            f"# {cli.model.network.name} network",
            "",
            f"Trained by `trustnet fit` on {len(data.train_rows):,} rows of `{data.name}`, "
            f"and chosen by its loss on {len(data.validation_rows):,} others.",
            "",
            "| validation figure | value |",
            "|---|---|",
            *(f"| {name} | {value:.4f} |" for name, value in figures.items()),
            "",
        ]
    )
