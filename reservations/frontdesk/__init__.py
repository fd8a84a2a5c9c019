"""The desk's day: arrivals, departures, no-shows, room moves, the daily lists and what needs attention."""
