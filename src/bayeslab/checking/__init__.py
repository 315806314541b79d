"""Tests of a sampler's draws: against an exact answer, and by calibration."""
