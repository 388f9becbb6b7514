"""The problem `lvq`: a few prototypes, the nearest of which gives a row its class."""
