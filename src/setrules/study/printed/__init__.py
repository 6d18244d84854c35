"""Figures printed in the two papers."""
