# Every setting of gaitgate. Commented keys show their default, or an example where there is none.
# Paths are relative to this file. `gaitgate init` writes a shorter file, with its secrets.
# docs/operations.md says which changes take a restart.

broker:
  # host: 127.0.0.1
  # port: 1883
  # tls: true                 # by default, on for another host or with ca_file; always verified
  # ca_file: broker-ca.crt    # by default, the system's authorities
  daemon: {username: gaitgate.daemon, password_file: secrets/gaitgate.daemon}
  # For `check`, `enrol --live`, `calibrate` and `record`, which listen beside the daemon.
  tools: {username: gaitgate.tools, password_file: secrets/gaitgate.tools}

# gaitgate keeps Mosquitto's logins and ACL up to date here. Leave it out for another broker.
mosquitto_folder: mosquitto

store:
  path: state/gaitgate.db
  key_file: secrets/store.key  # without it, the database and its backups cannot be read
  # audit_days: 90

recognition:
  # `embedding`; an earlier default (`views`, `moments`, `harmonics`); the path of an .onnx file
  # from `gaitgate train`; or `peak-pdf`.
  # peak-pdf is for study only. On real walks its equal error rate is 35 to 50%, close to a coin
  # toss, and it lets in 5 to 31% of thieves (docs/model-card.md).
  scorer: embedding
  # thief_share: 0.01     # of thieves' approaches that may open the gate; from 0.001 to 0.1
  # failures_allowed: 3   # failed approaches in a row, before hands-free entry is suspended
  # catch_replays: true   # turn off only to replay one recording many times on a test bench

# Scoring in other processes, for many thousands of phones. See docs/workers.md.
# workers:
#   names: [a, b]
#   key_file: secrets/workers.key

# timezone: Europe/Berlin  # for schedules; by default, the machine's

# What hears the phones' beacons: bluetooth, espresense, openmqttgateway or mqtt.
# See docs/receivers.md.
receivers:
  porch: {type: bluetooth, adapter: hci0}
  hall: {type: espresense, room: hall}

gates:
  front:
    outside: porch
    inside: hall  # optional, but without it a walk to the door from indoors can open it
    approach:
      enter_dbm: -64    # at the gate; `gaitgate calibrate` sets this and the next
      leave_dbm: -74    # away from it; a phone must be heard this faintly before it arrives
      # dwell_s: 1.5    # lingering, as opposed to passing
      # absent_s: 60    # unheard for this long, a phone has been away and can arrive again
      # arrive_s: 120   # the longest from being first heard to reaching the gate
      # patience_s: 15  # the longest wait at the gate for a verdict
    door:
      open_s: 5          # how long an unlock lasts
      # confirm_s: 8     # the wait for the lock's own word, before a poll and again after it
      # held_open_s: 60  # a door open for longer raises an alert
    # A second witness, which can only keep the gate shut. See docs/camera.md.
    # camera:
    #   url_file: secrets/front-camera.url  # rtsp://... or http://...
    #   on_failure: keep_shut  # or `ignore`: walks then open the gate unseen
    #   zone: [0, 0, 1, 1]     # left, top, right, bottom; only walkers who step here count
    #   delay_s: 0.2           # of the picture; with it, each step's timing is checked too
    #   snapshots: /var/lib/gaitgate/snapshots  # without it, no picture is ever stored
    # generic, mqtt, esphome, zigbee2mqtt, nuki, shelly-gen1, shelly-gen2 or tasmota.
    # See docs/locks.md.
    lock:
      type: shelly-gen2
      prefix: shellyplus1-a8032ab12345

# See docs/alerts.md.
alerts:
  # urls_file: secrets/notify.urls  # Apprise URLs, one a line
  # repeat_after_s: 300
  home_assistant: false

# See docs/dashboard.md. `gaitgate https NAME` writes `url` and `https` for you.
web:
  host: 127.0.0.1  # plain HTTP: the pages, the API, /motion, /metrics and the health checks
  port: 9730
  # url: https://gate.example.org:9743  # as phones reach the pages
  # https:  # a second listener, with all of that but /metrics
  #   host: 0.0.0.0
  #   port: 9743
  #   certificate: secrets/gate.crt
  #   key_file: secrets/gate.key
  #   authority: secrets/authority.crt  # only for a private one; offered at /authority.crt
  # proxy: 127.0.0.1  # a reverse proxy, whose X-Forwarded-For is believed
  # phone_broker: gate.example.org:8883  # shown to residents with their streaming settings
  # open_unheard: true  # the second way may open a gate that does not hear the phone
