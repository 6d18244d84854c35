"""The study's settings."""

from setrules.study.sections import Section, Share


class Guarantee(Section):
    coverage: Share = 0.95
    confidence: Share = 0.95
