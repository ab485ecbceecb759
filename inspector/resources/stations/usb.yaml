# A USB area camera, and a tachometer that sends line_speed=42.5.
name: USB camera
cameras:
  - source: {kind: usb, device: 0, size_px: [1920, 1080], fps: 30}
    mm_per_px: {across: 0.6, along: 0.6}
feeds:
  - {kind: serial, port: /dev/ttyUSB0, baud: 9600, format: key_value}
