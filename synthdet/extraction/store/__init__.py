"""The sprites folder that extraction writes, with its record and its contact sheet."""
