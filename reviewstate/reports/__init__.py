"""Reading the history back: status, search, usage, briefs and HTML pages."""
