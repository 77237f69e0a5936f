"""The Localizer: time order and rewind, start-up, sensor health, lost and found."""
