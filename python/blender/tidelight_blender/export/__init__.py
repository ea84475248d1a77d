"""Translates an evaluated Blender scene to a scene description."""
