# The station connects to a PLC by signed and encrypted OPC UA, and publishes its results.
name: OPC UA plant
cameras:
  - source: {kind: pylon, transport: gige}
feeds:
  - <<: &plc
      kind: opcua
      url: opc.tcp://192.0.2.10:4840
      server_certificate: plc.der   # `inspector check` saves the certificate that the server offers.
      user: inspector
      password_env: PLC_PASSWORD
    tags:
      line_speed: {node: ns=3;s=Line.Speed, scale: 60}   # The PLC gives m/s.
      coil_id: ns=3;s=Tracking.CoilId
      product: ns=3;s=Tracking.Grade
      roll_force: ns=3;s=Stand1.Force
parameters:
  roll_force: {unit: kN, min: 0, max: 30000, upstream_m: 12}
alarms:
  critical_types: [hole]
  rules:
    - {name: Roll force high, kind: parameter, parameter: roll_force, high: 14000}
outputs:
  - {<<: *plc, signal: horn, node: ns=3;s=Inspection.Horn}
  - {<<: *plc, signal: stop, node: ns=3;s=Inspection.Stop}
  - {<<: *plc, signal: heartbeat, node: ns=3;s=Inspection.Alive}
  - {<<: *plc, signal: reject, node: ns=3;s=Inspection.Reject, distance_m: 18, alarms: [hole, camera_lost]}
publish:
  url: opc.tcp://192.0.2.30:4841
  client_certificates: [mes.der]
