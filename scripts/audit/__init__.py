"""The parts of scripts/false_findings.py."""
