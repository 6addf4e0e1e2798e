"""`reviewstate web`: the page, served on this machine for as long as the command runs."""
