"""A trained model, and what it asks of the caller's columns."""

import json
from typing import Any

import pandas as pd

from . import _core


class Model:
    """Pickles as its model file."""

    def __init__(self, handle: "_core.Model") -> None:
        self.handle = handle
        summary = self.summary()
        schema = summary["schema"]
        self.method: str = summary["method"]
        self.threshold = float(summary["threshold"])
        self.verdicts: list[str] = schema["labels"]["verdicts"]
        self.all_normal: bool = schema["all_normal"]
        self.ordered: bool = schema["ordered"]
        self.roles: dict[str, str] = dict(schema["columns"])
        self.label = self.roles.pop("label", None)
        self.keys = {name for role, name in self.roles.items() if role != "time"}
        self.categorical = {f["name"] for f in schema["features"] if f["kind"] == "category"}
        self.times = {f["name"] for f in schema["features"] if f["kind"] == "time"}
        self.times |= set(self.roles.values()) - self.keys
        self.inputs = dict.fromkeys(
            [*(f["name"] for f in schema["features"]), *self.roles.values()]
        )

    def summary(self) -> dict[str, Any]:
        return dict(json.loads(_core.summarise_model(self.handle)))

    def importances(self) -> pd.DataFrame:
        columns = json.loads(_core.describe_model(self.handle))["columns"]
        if columns is None:
            raise ValueError(f"only the learned method explains itself, not {self.method!r}")
        return pd.DataFrame(columns, columns=["name", "importance"])

    @classmethod
    def parse(cls, content: bytes) -> "Model":
        return cls(_core.parse_model(content))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.parse, (_core.write_model(self.handle),)
