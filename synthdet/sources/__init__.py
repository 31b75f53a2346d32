"""The user's sprites and photos, checked and made ready to draw."""
