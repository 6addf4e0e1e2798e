"""Reviews by a model or by a command like one, which judge a diff."""
