"""Calls a Gazebo service for each line of input, `SERVICE TYPE REQUEST`, and prints whether it was done.

It does what `gz service` does, without starting a process for each call.
"""

import sys

from bindings import GazeboNode, gazebo_class
from google.protobuf import text_format

TIMEOUT = 5000  # ms

node = GazeboNode()
for line in sys.stdin:
    service, name, text = line.split(maxsplit=2)
    kind = gazebo_class(name)
    answered, reply = node.request(
        service, text_format.Parse(text, kind()), kind, gazebo_class("gz.msgs.Boolean"), TIMEOUT
    )
    print(answered and reply.data, flush=True)
