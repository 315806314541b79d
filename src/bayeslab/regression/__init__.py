"""Logistic and negative-binomial regression, from a table to a posterior and back."""
