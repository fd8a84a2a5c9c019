"""The checks of `doctor`. Each yields what is wrong and how to mend it, and changes nothing."""
