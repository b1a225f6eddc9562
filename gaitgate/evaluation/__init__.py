"""Measures scorers on recordings: trials, error rates and the report."""
