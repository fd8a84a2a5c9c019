"""What every feature shares: money, dates, states, errors, locks and spreadsheet files."""
