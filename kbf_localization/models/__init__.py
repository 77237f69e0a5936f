"""Motion and measurement models, each written once and used by every filter."""
