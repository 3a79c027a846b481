"""Downloading, and keeping bytes with their hash and licence."""
