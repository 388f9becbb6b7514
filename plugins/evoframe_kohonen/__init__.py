"""Self-organising maps and vector quantisation: the problems `som` and `lvq`."""
