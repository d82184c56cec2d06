"""Self-organising maps, and the ways of comparing them. A position is a unit's (x, y); grid distance is Euclidean."""
