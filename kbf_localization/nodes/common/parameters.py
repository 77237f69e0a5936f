"""Shows `Settings` to ROS as parameters, and lets the `live` ones be changed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter, get_parameter_value, parameter_value_to_python

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import shown
from kbf_localization.io.parameters.load import (
    Plain,
    fields_of,
    flatten,
    load_layers,
    load_plain,
    parameters_of,
    parse_settings,
)
from kbf_localization.io.parameters.values import BOOLEANS
from kbf_localization.nodes.common.arguments import Arguments
from kbf_localization.settings.schema import Settings


class Parameters:
    """`settings` is always the current value; `on_change` is called with it after each change."""

    def __init__(self, node: Node, files: list[Path], overrides: dict[str, Any], on_change: Callable[[Settings], None]):
        self._node, self._on_change = node, on_change
        self.settings, for_ros = load_layers(files, node.get_fully_qualified_name(), overrides)
        self.use_sim_time = self._declare_sim_time(for_ros.get("use_sim_time") or "false")
        self._declared = self._declare()
        node.add_on_set_parameters_callback(self._judge)
        node.add_post_set_parameters_callback(self._apply)

    def close(self) -> None:
        self._node.remove_on_set_parameters_callback(self._judge)
        self._node.remove_post_set_parameters_callback(self._apply)
        for name in self._declared:
            self._node.describe_parameter(name).read_only = False  # or rclpy would not let go of it
            self._node.undeclare_parameter(name)

    def _declare_sim_time(self, value: Any) -> bool:
        simulated = _set_sim_time(self._node, value)
        for subscription in list(self._node.subscriptions):  # rclpy's own /clock would run on the executor
            if subscription.topic == "/clock":
                self._node.destroy_subscription(subscription)
        return simulated

    def _declare(self) -> list[str]:
        values = flatten(self.settings)
        declarations: list[Any] = []
        for name, field, _ in parameters_of(self.settings):
            for member in [key for key in values if key.startswith(f"{name}.")] or [name]:
                declarations.append((member, values.get(member), _describe(field, member in values)))
        self._node.declare_parameters("", declarations)
        return [name for name, *_ in declarations]

    def _changed(self, parameters: list[Parameter]) -> Settings:
        optional = {name for name, field, _ in parameters_of(self.settings) if field.default is None}
        for parameter in parameters:
            if parameter.name == "use_sim_time" and parameter.value != self.use_sim_time:
                raise InputError("use_sim_time cannot change in a running node. Restart it.")
            if parameter.value is None and parameter.name not in optional:
                raise InputError(f"{parameter.name} cannot be removed. Give it a value.")
        return parse_settings(flatten(self.settings) | {parameter.name: parameter.value for parameter in parameters})

    def _judge(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._changed(parameters)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameters: list[Parameter]) -> None:
        self.settings = self._changed(parameters)
        self._on_change(self.settings)
        for name, field, _ in parameters_of(self.settings):
            if name in self._declared and not self._node.has_parameter(name):  # rclpy forgets one that is unset
                self._node.declare_parameter(name, None, _describe(field, False))


def declare_plain(node: Node, kind: type[Plain], arguments: Arguments) -> Plain:
    """Load a dataclass of `parameter` fields from the command line, and show it as read-only parameters."""
    overrides = arguments.overrides(node.get_name())
    settings, for_ros = load_plain(kind, arguments.files, node.get_fully_qualified_name(), overrides)
    _set_sim_time(node, for_ros.get("use_sim_time") or "false")
    for name, field in fields_of(kind).items():
        value = getattr(settings, name)
        value = (list(value) or None) if isinstance(value, tuple) else value
        node.declare_parameter(name, value, _describe(field, value is not None))
    return settings


def declare_required(node: Node, name: str) -> str:
    value = node.declare_parameter(name, "", ParameterDescriptor(read_only=True, dynamic_typing=True)).value
    if not value:
        raise InputError(f"no {name} is given. Add --ros-args -p {name}:=VALUE.")
    return str(value)


def accept_own_dump(node: Node) -> None:
    """Setting a parameter to the value that it has succeeds, even if it is read-only."""

    def changes(parameters: list[Parameter]) -> list[Parameter]:
        changed = [_as_meant(each) for each in parameters if not _is_current(node, each)]
        return changed or [node.get_parameter("use_sim_time")]  # rclpy refuses an empty list

    node.add_pre_set_parameters_callback(changes)


def _is_current(node: Node, parameter: Parameter) -> bool:
    """`ros2 param load` parses each value's text a second time, so the id `0x604F` arrives as 24655."""
    if not node.has_parameter(parameter.name):
        return False
    current = parameter_value_to_python(node.get_parameter(parameter.name).get_parameter_value())
    forms = [current]
    with suppress(Exception):  # on text that is no YAML scalar, rclpy raises errors of several kinds
        forms.append(parameter_value_to_python(get_parameter_value(str(current))))
    return parameter_value_to_python(parameter.get_parameter_value()) in forms


def _as_meant(parameter: Parameter) -> Parameter:
    """Only numbers can change, and `ros2 param load` sends a dump's null and 5.0e-06 as the texts None and 5e-06."""
    if isinstance(parameter.value, str):
        with suppress(ValueError):
            return Parameter(parameter.name, value=None if parameter.value == "None" else float(parameter.value))
    return parameter


def _set_sim_time(node: Node, value: Any) -> bool:
    simulated = BOOLEANS.get(str(value).lower())
    if simulated is None:
        raise InputError(f"use_sim_time: {shown(value)} is neither true nor false.")
    node.set_parameters([Parameter("use_sim_time", value=simulated)])
    return simulated


def _describe(field: Field, is_set: bool) -> ParameterDescriptor:
    about = field.metadata
    limits = "{:g} to {:g}".format(*about["range"]) if "range" in about else ", ".join(about.get("choices", ()))
    live = about.get("live", False)
    return ParameterDescriptor(
        description=about["help"],
        additional_constraints=f"{limits} {about.get('unit', '')}".strip(),
        read_only=not live,
        dynamic_typing=live or not is_set,  # so that `ros2 param set ... rate 30` needs no decimal point
    )
