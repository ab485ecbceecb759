# Serial devices of each format, and relays on a serial port's control lines.
name: Serial devices
cameras:
  - source: {kind: pylon, transport: gige}
feeds:
  # After the start command, this gauge sends telegrams such as +000006090,+000144950,15,63.
  - kind: serial
    port: COM3
    baud: 115200
    format: columns
    terminator: CR
    start: 'TE\r'
    fields:
      line_position: {field: 1, scale: 0.001}
      line_speed: {field: 2, scale: 0.001}
    valid: {field: 4, bits: 63}
  # This pyrometer answers each poll with $temp=1495.4*HH, in degrees Fahrenheit.
  - kind: serial
    port: /dev/ttyUSB0
    framing: 7E1
    poll: 'READ\r\n'
    checksum: xor
    fields:
      oven_temperature: {field: temp, scale: 0.5556, offset: -17.78}
  # This serial device server sends telegrams such as {"coil_id": "A1047", "tension": 41.2}.
  - {kind: serial, port: "socket://192.0.2.20:4001", format: json}
parameters:
  oven_temperature: {unit: °C, min: 500, max: 1100, upstream_m: 85}
  tension: {unit: kN, min: 0, max: 200}
outputs:
  - {signal: horn, kind: serial, port: COM4, pin: rts}
  - {signal: stop, kind: serial, port: COM4, pin: dtr}
