"""From a name or a folder to tracks and their features. `opening.open_corpus` is the way in."""
