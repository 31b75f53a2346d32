"""Where the studio listens, and whom it answers."""
