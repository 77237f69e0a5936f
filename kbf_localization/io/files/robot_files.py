"""A recording's parameter and landmark files. Apart from the bag writer, so that a launch file needs no bag library."""

from dataclasses import replace
from pathlib import Path

from kbf_localization.io.files.landmarks import dump_landmarks
from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.simulation.recording import Recording

PARAMETERS, LANDMARKS = "params.yaml", "landmarks.csv"


def write_robot_files(recording: Recording, folder: Path) -> None:
    settings = replace(recording.settings, landmarks=LANDMARKS if recording.landmarks else None)
    (folder / PARAMETERS).write_text(dump_settings(settings), encoding="utf-8")
    if recording.landmarks:
        (folder / LANDMARKS).write_text(dump_landmarks(recording.landmarks), encoding="utf-8")
