"""What rules say, in the formats of `sb result` and in exports."""
