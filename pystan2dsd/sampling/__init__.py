"""From a design to posterior draws."""
