"""What lies behind the objects: colours, textures, photos and clutter."""
