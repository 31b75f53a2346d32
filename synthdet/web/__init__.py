"""`studio`: a local page for tuning a recipe and cutting out sprites. `static/` is the page."""
