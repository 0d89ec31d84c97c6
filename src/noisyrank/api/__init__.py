"""The public functions. Each checks its arguments, calls one layer below, and raises warnings."""
