about: The camera sees the very steps that the owner's phone feels.
gates:
  front: {outside: front, camera: {}}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
in_view:
  - {at: 12, recording: ../walks/a-later.csv, seconds: 20, toward: front}
until: 40
expect:
  - {what: unlocked, says: the camera saw the same steps}
