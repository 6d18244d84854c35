"""Answer, shortlist or hand off, with a certified limit on the error of the first two."""
