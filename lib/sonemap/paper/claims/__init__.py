"""The papers' claims. Each is one function from a table of estimates to a finding, and its docstring is its rule."""
