# An area camera's network stream. Its pictures are placed by the line's speed, so that must be right.
name: Network camera
line: {speed_m_per_min: 40}
cameras:
  - source: {kind: rtsp, url: "rtsp://viewer:password@192.0.2.40:554/stream1"}
    rotate: 90   # So that new steel comes in at the bottom.
    mm_per_px: {across: 0.8, along: 0.8}
