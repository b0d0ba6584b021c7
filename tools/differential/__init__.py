"""Compares Varve with MySQL, and with itself, on generated queries. See docs/testing.md."""
