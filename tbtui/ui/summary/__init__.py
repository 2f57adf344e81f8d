"""The Summary tab, of a run or of a results file."""
