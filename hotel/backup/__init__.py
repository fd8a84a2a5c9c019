"""One file that holds a whole install: its rows, its uploads and its secret."""
