"""The sections of a report. Each turns the dataset into elements: text, tables and plots."""
