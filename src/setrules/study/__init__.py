"""The pipeline. It imports the library, and the library never imports it."""
