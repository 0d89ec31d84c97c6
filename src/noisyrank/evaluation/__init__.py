"""Model choice, uncertainty and tests of fit."""
