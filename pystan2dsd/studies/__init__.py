"""Studies made of many fits: recovery and planning."""
