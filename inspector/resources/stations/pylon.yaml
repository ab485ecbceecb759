# Basler line-scan cameras on an encoder, above and below the strip. They need the pylon extra.
# To try this file with no camera, set `transport: emulator`, and remove the serials and features.
name: Basler cameras
cameras:
  - name: top
    source:
      kind: pylon
      transport: gige
      serial: "21000001"
      features: &encoder
        PixelFormat: Mono12
        Height: 256
        TriggerSelector: LineStart
        TriggerMode: "On"
        TriggerSource: ShaftEncoderModuleOut
    mm_per_px: {across: 0.4, along: 0.5}
  - name: bottom
    side: bottom
    mirror: true
    source: {kind: pylon, transport: gige, serial: "21000002", features: *encoder}
    mm_per_px: {across: 0.4, along: 0.5}
    offset_mm: {along: 2400}
