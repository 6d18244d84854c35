"""The decision rules, behind one interface."""
