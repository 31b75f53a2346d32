"""Sprites: their classes, their pixels at any scale, and which of them are in use."""
