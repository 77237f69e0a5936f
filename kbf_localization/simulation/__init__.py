"""Scenarios with ground truth. Nothing here uses the filter's models, so that one mistake cannot hide in both."""

from kbf_localization.simulation.recording import Recording
from kbf_localization.simulation.scenarios import SCENARIOS, Scenario
from kbf_localization.simulation.simulator import simulate

__all__ = ["SCENARIOS", "Recording", "Scenario", "simulate"]
