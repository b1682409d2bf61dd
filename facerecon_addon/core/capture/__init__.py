"""Recorded performances: video, and Live Link Face."""
