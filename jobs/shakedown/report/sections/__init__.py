"""The sections of a report. Each turns the material into blocks."""
