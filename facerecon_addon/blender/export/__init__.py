"""Writes a head to the formats of other programs, by way of a copy in a scene of its own."""
