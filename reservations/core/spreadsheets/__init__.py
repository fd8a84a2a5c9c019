"""Reading of CSV, xlsx and xls files, and writing of CSV and xlsx."""
