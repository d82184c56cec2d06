"""The level-aware recommender: a profile of each track, a distance between profiles, the rules, and the explorer."""
