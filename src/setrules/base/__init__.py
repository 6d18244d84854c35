"""What every layer uses: errors, array types, seeds, wording and stored files."""
