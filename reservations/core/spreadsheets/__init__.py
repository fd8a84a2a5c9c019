"""Spreadsheet files: CSV, xlsx and xls."""
