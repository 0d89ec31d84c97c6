"""From a table of text to rankings or comparisons: one file per layout."""
