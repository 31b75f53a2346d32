"""Photos into sprites."""
