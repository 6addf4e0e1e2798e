"""How mail is shown to a model, and which replies a run owes."""
