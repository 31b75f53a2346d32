import cv2
import numpy as np
import pytest

from synthdet.core.annotations import Box
from synthdet.run.jpeg import encode_jpeg


@pytest.mark.parametrize("box", [Box(63, 15, 65, 17), Box(64, 16, 128, 32), Box(255, 63, 256, 64)])
def test_a_box_that_just_reaches_a_tile_is_encoded_whole(box):
    image = np.full((64, 256, 3), 40, np.uint8)
    image[box.top : box.bottom, box.left : box.right] = 255
    ordinary = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    tiled = np.frombuffer(encode_jpeg(image, 90, [box]), np.uint8)
    assert np.array_equal(cv2.imdecode(tiled, cv2.IMREAD_COLOR), cv2.imdecode(ordinary, cv2.IMREAD_COLOR))
