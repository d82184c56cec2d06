"""From a waveform to a vector. `table` declares every feature set; the other modules compute them."""
