"""Studies made of many fits: recovery, planning and calibration."""
