"""Translates Cycles node trees."""
