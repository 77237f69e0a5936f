"""Writes the anchors of hall.sdf to config/gazebo_landmarks.csv."""

from pathlib import Path

from kbf_localization.io.files.landmarks import dump_landmarks
from kbf_localization.simulation.gazebo.world import load_world

ROOT = Path(__file__).resolve().parents[1]

anchors = load_world(ROOT / "worlds/hall.sdf").anchors
(ROOT / "config/gazebo_landmarks.csv").write_text(dump_landmarks(anchors), encoding="utf-8")
