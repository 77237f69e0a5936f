"""Gazebo's Python bindings, whose modules are named by release: Ionic's, else Harmonic's."""

from importlib import import_module

from google.protobuf import symbol_database

try:
    from gz import transport14 as transport

    MESSAGES = "gz.msgs11"
except ImportError:
    from gz import transport13 as transport

    MESSAGES = "gz.msgs10"

for module in ("boolean", "clock", "imu", "odometry", "pose", "twist", "world_control"):
    import_module(f"{MESSAGES}.{module}_pb2")

GazeboNode = transport.Node
gazebo_class = symbol_database.Default().GetSymbol
