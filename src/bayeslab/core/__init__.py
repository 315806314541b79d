"""Types, input contracts, warnings, the chain runner and its diagnostics."""
