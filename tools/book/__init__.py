"""What the book adds to Sphinx. `docs/conf.py` loads each module."""
