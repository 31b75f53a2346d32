"""Files, processes and the installation."""
