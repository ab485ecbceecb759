# This station tries feeds and outputs with no hardware. Start `inspector simulate` first.
# A hole stops the simulated line until its alarm is acknowledged.
name: Simulated plant
cameras:
  - source: {kind: simulator, seed: 2}
feeds:
  - kind: serial
    port: socket://127.0.0.1:7010
    fields: {line_speed: line_speed, line_position: line_position, coil_id: coil_id}
  - kind: opcua
    url: opc.tcp://127.0.0.1:4840
    security: none
    tags:
      oven_temperature: ns=2;s=Line.oven_temperature
      tension: ns=2;s=Line.tension
      roll_force: ns=2;s=Line.roll_force
      lubricant_flow: ns=2;s=Line.lubricant_flow
      dryer_temperature: ns=2;s=Line.dryer_temperature
      acid_concentration: ns=2;s=Line.acid_concentration
      coiling_temperature: ns=2;s=Line.coiling_temperature
      casting_speed: ns=2;s=Line.casting_speed
      roll_wear: ns=2;s=Line.roll_wear
      steel_grade: ns=2;s=Line.steel_grade
      surface_finish: ns=2;s=Line.surface_finish
alarms: {critical_types: [hole, edge_crack]}
test_outputs: true
outputs:
  - {signal: horn, kind: serial, port: "socket://127.0.0.1:7010", send_on: 'HORN=1\r\n', send_off: 'HORN=0\r\n'}
  - {signal: stop, kind: opcua, url: "opc.tcp://127.0.0.1:4840", security: none, node: ns=2;s=Inspection.Stop}
  - {signal: heartbeat, kind: opcua, url: "opc.tcp://127.0.0.1:4840", security: none, node: ns=2;s=Inspection.Heartbeat}
  - {signal: reject, distance_m: 5, kind: opcua, url: "opc.tcp://127.0.0.1:4840", security: none, node: ns=2;s=Inspection.Reject}
