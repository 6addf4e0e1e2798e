"""Work on the database as a whole: backup, health, space and ad-hoc SQL."""
