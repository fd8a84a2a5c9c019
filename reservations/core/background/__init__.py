"""What work that runs in a worker has in common: waking the worker, retrying, and showing progress."""
