about: The stream drops as the owner arrives. The gate stays shut, and nobody is accused.
gates:
  front: {outside: front, camera: {}}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
in_view:
  - {at: 12, recording: ../walks/a-later.csv, seconds: 20, toward: front}
cameras_lost: {front: 20}
expect:
  - {what: camera_failed, says: only the second way}
  - {what: kept_shut, says: the camera is not watching}
