about: What `gaitgate demo --keep` plays, round after round.
until: 120
recognition:
  catch_replays: false  # it has only a few recordings, and plays them again and again
receivers:
  porch: {type: mqtt}
  yard: {type: mqtt}
  ramp: {type: mqtt}
gates:
  front: {outside: porch, approach: {absent_s: 2}}
  garden: {outside: yard, approach: {absent_s: 2}}
  garage: {outside: ramp, approach: {absent_s: 2}}
residents:
  flat-1: {enrol: [walks/a-first.csv]}
  flat-2: {enrol: [walks/b-first.csv]}
  flat-3: {enrol: [walks/c-first.csv], gates: [front, garden]}
walks:
  - {at: 2.5, phone: flat-1, recording: walks/a-later.csv, seconds: 12, toward: front}
  - {at: 8, phone: flat-2, recording: walks/b-later.csv, seconds: 14, toward: garage}
  # The thief: flat-1's phone, in someone else's pocket.
  - {at: 22, phone: flat-1, recording: walks/b-later.csv, seconds: 12, toward: front}
  - {at: 27, phone: flat-3, recording: walks/c-later.csv, seconds: 15, toward: garden}
  - {at: 50, phone: flat-3, recording: walks/c-later.csv, skip_s: 20, seconds: 14, toward: garage}
  - {at: 64, phone: flat-2, recording: walks/b-later.csv, skip_s: 20, seconds: 15, toward: front}
  - {at: 80, phone: flat-1, recording: walks/a-standing.csv, seconds: 10, toward: garden, stay_s: 17}
  - {at: 96, phone: flat-3, recording: walks/c-later.csv, skip_s: 40, seconds: 15, toward: front}
lock_events:
  - {at: 0.5, gate: front, does: door_closes}
  - {at: 0.5, gate: garden, does: door_closes}
  - {at: 0.5, gate: garage, does: door_closes}
expect:
  - {what: unlocked, phone: flat-1}
  - {what: unlocked, phone: flat-2}
  - {what: kept_shut, phone: flat-1, verdict: counterfeit}
  - {what: intruder}
  - {what: unlocked, phone: flat-3}
  - {what: kept_shut, phone: flat-3, says: no permission}
  - {what: unlocked, phone: flat-2}
  - {what: kept_shut, phone: flat-1, verdict: undecided}
  - {what: unlocked, phone: flat-3}
