"""How alike tracks are: the paper's divergence and our own distance, neighbours, playlists, and how these change."""
