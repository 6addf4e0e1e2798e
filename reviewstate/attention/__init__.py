"""What needs the person: one queue of every agent that waits, and notifications of it."""
