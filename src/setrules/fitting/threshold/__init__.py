"""Rules that keep the classes whose score reaches a threshold."""
