"""Import, export, search and reports."""
