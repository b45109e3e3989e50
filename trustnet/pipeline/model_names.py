"""Models that go by a name: the shipped one, and those on the Hugging Face Hub."""

import re
from pathlib import Path

from trustnet.core.errors import InputError
from trustnet.core.shipped import GENERAL_MODEL

# `Path` reads `hf://` as `hf:/`.
_PREFIX, _NAME = "hf:/", re.compile(r"([\w.-]+/[\w.-]+)(?:@(.+))?")


def model_folder(path: Path, files: list[str]) -> Path:
    """Return the folder `path`, or download those `files` of `hf://owner/name[@revision]` and return their folder.

    Only that prefix reaches the network, since `owner/name` alone could be a mistyped path, or a stranger's model.
    `general` is the shipped model, unless a folder has that name.
    """
    if path == Path(GENERAL_MODEL.name) and not path.exists():
        return GENERAL_MODEL
    if not (written := path.as_posix()).startswith(_PREFIX):
        return path
    if not (name := _NAME.fullmatch(written.removeprefix(_PREFIX))):
        raise InputError("Write a model of the Hugging Face Hub as hf://OWNER/NAME or hf://OWNER/NAME@REVISION.")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name[1], revision=name[2], allow_patterns=files))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The model {name[0]} cannot be downloaded: {cause} Check the name, your access to it, and the connection."
        ) from error
