"""Which objects an image holds, and where they go."""
