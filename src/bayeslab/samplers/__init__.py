"""The taught steps made safe for any density: checks of input, scouting, warm-up."""
