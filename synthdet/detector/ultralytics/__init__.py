"""The trainer and the runner for YOLO models and mobilenet: everything that knows Ultralytics.

Ultralytics reads its switches once, on import, and patches Pillow and OpenCV. So it runs in a child process, where our
switches hold even if the caller has imported it already, and from where none of its patches reach the caller.
`library`, `trainers` and `streaming` import it, so the other modules import those only inside the child's functions.
"""
