"""`reviewstate hook`: what happens at each event that a host reports."""
