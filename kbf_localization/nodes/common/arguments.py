"""Takes the parameters off a node's command line, since ROS's own parser would refuse or misread some."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import located, parse_yaml


@dataclass
class Arguments:
    for_ros: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)

    def overrides(self, node_name: str) -> dict[str, Any]:
        """The values of the rules `name:=value` and `node_name:name:=value`."""
        values = {}
        for rule in self.rules:
            with located(f"-p {rule}"):
                target, assigned, value = rule.partition(":=")
                node, _, name = target.rpartition(":")
                if not assigned or not name:
                    raise InputError("write it as name:=value.")
                if node in ("", node_name):
                    values[name] = parse_yaml(value)
        return values


def split_arguments(words: list[str]) -> Arguments:
    arguments = Arguments()
    remaining = iter(words)
    for word in remaining:
        if word not in ("--params-file", "-p", "--param"):
            arguments.for_ros.append(word)
        elif (value := next(remaining, None)) is None:
            raise InputError(f"{word} needs a value after it.")
        elif word == "--params-file":
            arguments.files.append(Path(value))
        else:
            arguments.rules.append(value)
    return arguments
