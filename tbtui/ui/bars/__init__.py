"""The lines above and below every tab."""
