"""The environment variables that the new file names. No secret is written into it."""

import os
import re

from turing.manifest.litellm.source import Setting, Source
from turing.manifest.secrets import variable_name

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Variables:
    def __init__(self, source: Source) -> None:
        self._defined = source["environment_variables"]
        # By name, where the operator finds its value. Empty for one that LiteLLM read too.
        self.origins: dict[str, str] = {}
        self._made: dict[str, str] = {}  # names, by the values that they stand for
        self._taken = {*self._defined.fields, *source.variables()}

    def named(self, name: str) -> str:
        defined = self._defined[name].take()
        self.origins[name] = defined.place if defined else ""
        return f"${{{name}}}"

    def if_set(self, name: str) -> str:
        """For one that LiteLLM would have fallen back on."""
        return self.named(name) if self._defined[name] or os.environ.get(name) else ""

    def public(self, setting: Setting) -> str:
        return self.secret(setting, "") if setting.variable else setting.take().spelling

    def secret(self, setting: Setting, owner: str) -> str:
        """A reference to its variable, or to a new one for a value that is spelt out."""
        if not (value := setting.take().spelling):
            return ""
        if _NAME.fullmatch(setting.variable):
            return self.named(setting.variable)
        if value not in self._made:
            words = ("litellm", owner, str(setting.path[-1]))
            self._made[value] = variable_name(" ".join(filter(None, words)), self._taken)
            self.origins[self._made[value]] = setting.place
        return f"${{{self._made[value]}}}"
