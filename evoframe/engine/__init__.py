"""The one loop: ask, evaluate, tell, record, checkpoint, stop."""
