"""Drives the real app from outside."""
