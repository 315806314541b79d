"""What a class needs beside the mathematics: the command, listings and data."""
