"""Whether the OpenCV that Python imports is one that synthdet can use."""

from synthdet.core.errors import SynthdetError

OLDEST_MAJOR_VERSION = 5  # the first that draws text in TrueType fonts
REINSTALL = f'pip install --force-reinstall --no-deps "opencv-python-headless>={OLDEST_MAJOR_VERSION}"'


def require_opencv() -> None:
    """Every OpenCV wheel unpacks into `cv2/`, so the last one installed wins, whatever pip has on record."""
    try:
        from cv2 import __version__ as version
    except ImportError as error:
        cause = str(error).strip().partition("\n")[0]
        raise SynthdetError(f"OpenCV cannot be imported ({cause}). Fix it with: {REINSTALL}") from None
    if int(version.partition(".")[0]) < OLDEST_MAJOR_VERSION:
        raise SynthdetError(
            f"synthdet needs OpenCV {OLDEST_MAJOR_VERSION}, but another package has replaced it with {version}. "
            f"Fix it with this command, and restart Python if you are in a notebook: {REINSTALL}"
        )
