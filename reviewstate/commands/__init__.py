"""A function for each command. It takes a `Context`, returns a typed result and prints nothing."""
