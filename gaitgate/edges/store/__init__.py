"""Residents, permissions, templates and the audit log, in SQLite."""
