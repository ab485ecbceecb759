# A GenICam camera of any maker, through that maker's GenTL producer. It needs the genicam extra.
name: GenICam camera
cameras:
  - source:
      kind: genicam
      producer: /opt/maker/producer.cti
      serial: "S1234"
      features: {PixelFormat: Mono10, Height: 256}
    mm_per_px: {across: 0.5, along: 0.5}
