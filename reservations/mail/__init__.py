"""E-mail to guests and staff: what is queued, what it says, and its delivery."""
