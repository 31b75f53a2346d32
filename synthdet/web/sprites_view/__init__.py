"""The page's Sprites view: listing sprites, cutting them from photos, and moving them."""
