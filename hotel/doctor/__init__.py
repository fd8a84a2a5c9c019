"""Checks of a set-up. Each yields what is wrong and how to mend it, and changes nothing."""
