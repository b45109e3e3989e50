"""Plug-ins: feature groups and heads from outside the package, which a method names by `class_path`.

Importing a module runs its code, before anything can check what it holds. So only the user's own config or
`TRUSTNET_PLUGINS` causes an import, and never a model folder.
"""

import importlib
import inspect
import os
import sys
from collections.abc import Mapping
from typing import Any, Self

from pydantic import field_validator

from trustnet.core.errors import InputError
from trustnet.core.settings import Settings, validated

ALLOWED_MODULES = "TRUSTNET_PLUGINS"


class Plugin(Settings):
    """A class and its settings, spelled as LightningCLI spells them.

    Attributes:
        class_path: The module and the class, such as `my_package.features.Shouting`.
        init_args: The values of its fields.
    """

    class_path: str
    init_args: dict[str, Any] | None = None

    @field_validator("class_path")
    @classmethod
    def _is_dotted_name(cls, path: str) -> str:
        # Messages put it into a command that users will copy.
        if "." not in path or not all(part.isidentifier() for part in path.split(".")):
            raise ValueError("write it as module.Class, not as the path of a file")
        return path

    @classmethod
    def of(cls, entry: Mapping[str, Any] | None, source: str) -> Self | None:
        """Return the plug-in that a method's `entry` names, if any. `source` names the entry in messages."""
        if not entry or "class_path" not in entry:
            return None
        if stray := sorted(entry.keys() - cls.model_fields.keys()):
            raise InputError(f"{source} has a bad {stray[0]}: a plug-in's settings go under init_args.")
        return validated(cls, entry, source)

    @property
    def module(self) -> str:
        return self.class_path.rpartition(".")[0]

    def import_module(self) -> None:
        """Import its module, and so run that module's code."""
        try:
            importlib.import_module(self.module)
        except ImportError as error:
            raise InputError(
                f"The plug-in {self.class_path} cannot be imported: {error}. "
                "Install its package, or add its folder to PYTHONPATH."
            ) from error

    def build[Kind: Settings](self, base: type[Kind], source: str) -> Kind:
        """Create the plug-in, if its module is imported already or is allowed.

        Args:
            base: The class that it must derive from.
            source: What names its entry in messages.
        """
        if self.module in os.environ.get(ALLOWED_MODULES, "").replace(",", " ").split():
            self.import_module()
        if sys.modules.get(self.module) is None:
            raise InputError(
                f"{source} is the plug-in {self.class_path}. Importing {self.module} runs its code, which a model "
                f"folder may not ask for. If you trust that module, add it to the environment variable "
                f"{ALLOWED_MODULES}, as in {ALLOWED_MODULES}={self.module}. In Python, import it before you load."
            )
        # Not getattr, with which a lazy package would import whatever is named.
        kind = vars(sys.modules[self.module]).get(self.class_path.rpartition(".")[2])
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise InputError(f"{source} names {self.class_path}, which is no subclass of {base.__name__}.")
        if inspect.isabstract(kind):
            lacking = ", ".join(sorted(vars(kind)["__abstractmethods__"]))
            raise InputError(f"{source} names {self.class_path}, which lacks these methods: {lacking}.")
        return validated(kind, self.init_args or {}, source)


def with_settings(entry: Mapping[str, Any] | None, settings: dict[str, Any]) -> dict[str, Any]:
    """Return a method's `entry` for a feature group or head, with `settings` in place of its own."""
    plugin = Plugin.of(entry, "The method")
    return plugin.model_copy(update={"init_args": settings}).model_dump(mode="json") if plugin else settings
