"""One file format to a module. Nothing here knows of corpora or the store."""
