# An area camera's network stream. Its frames must overlap by a third at the line's top speed.
name: Network camera
line: {speed_m_per_min: 40}
cameras:
  - source: {kind: rtsp, url: "rtsp://viewer:password@192.0.2.40:554/stream1"}
    rotate: 90   # New steel must come in at the bottom of the image.
    mm_per_px: {across: 0.8, along: 0.8}
