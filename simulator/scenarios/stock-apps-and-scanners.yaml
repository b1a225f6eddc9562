about: Sensor Logger on either platform, ESPresense and OpenMQTTGateway, a Shelly and a Tasmota.
receivers:
  porch: {type: espresense, room: porch}
  yard: {type: openmqttgateway, gateway: OMG_yard}
gates:
  front: {outside: porch, lock: {type: shelly-gen2, prefix: shellyplus1-front}}
  back: {outside: yard, lock: {type: tasmota, topic: back_gate}}
residents:
  owner: {enrol: [../walks/a-first.csv], sends: sensor-logger-ios}
  partner: {enrol: [../walks/c-first.csv], sends: sensor-logger-android}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
  - {at: 16, phone: partner, recording: ../walks/c-later.csv, seconds: 20, toward: back}
expect:
  - {what: unlocked, gate: front, phone: owner}
  - {what: unlocked, gate: back, phone: partner}
