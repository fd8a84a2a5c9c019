"""The front desk's pages: Today, arrivals and departures, room moves and the daily lists."""
