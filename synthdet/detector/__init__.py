"""Training, scoring and using a detector. Ultralytics and torch load only in `backend`, in a process of its own."""
