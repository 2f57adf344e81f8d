"""The History tab, and the charts that it shares with a link's detail."""
