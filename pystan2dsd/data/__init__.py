"""From the files that labs have to one tidy table of trials."""
