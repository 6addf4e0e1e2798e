"""Programs that write generated files, fixtures and the demo. Scripts in `scripts/` start them."""
