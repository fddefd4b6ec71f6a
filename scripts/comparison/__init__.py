"""The parts of scripts/compare-builds."""
