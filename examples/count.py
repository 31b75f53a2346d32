"""Count the objects that pass through a video, each once, with supervision's ByteTrack (pip install trackers).

python count.py MODEL VIDEO
"""

import sys
from collections import Counter

import supervision as sv
from trackers import ByteTrackTracker

import synthdet

detector = synthdet.Detector(sys.argv[1])
tracker = ByteTrackTracker(track_activation_threshold=detector.conf, high_conf_det_threshold=detector.conf)

name_of_track = {}
for bgr in sv.get_video_frames_generator(sys.argv[2]):
    found = detector(bgr[..., ::-1])
    tracked = tracker.update(sv.Detections(found.boxes, None, found.confidences, found.labels))
    for track, label in zip(tracked.tracker_id, tracked.class_id, strict=True):
        if track >= 0:  # one that is not confirmed yet has -1
            name_of_track[track] = detector.classes[label]

for name, count in sorted(Counter(name_of_track.values()).items()):
    print(f"{name}: {count}")
