"""Evolved kernel machines."""
