"""From a table and a formula to arrays. These need pandas, so load on demand."""
