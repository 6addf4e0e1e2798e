"""Recording what each turn changed, and answering from that record."""
