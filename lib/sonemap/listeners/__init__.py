"""Scoring distances against what people said: the emotions that music made them feel, and how alike timbres sound."""
