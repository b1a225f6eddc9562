groups:
  - name: gaitgate
    rules:
      - alert: GaitgateIntruder
        expr: increase(gaitgate_alerts_total{kind=~"intruder|replay|relay|stolen_phone"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Alert at {{ $labels.gate }}: {{ $labels.kind }}. The dashboard says whose phone."

      - alert: GaitgateDown
        expr: up{job="gaitgate"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: gaitgate does not answer, so no gate opens.

      - alert: GaitgateBrokerDown
        expr: gaitgate_broker_connected == 0 or gaitgate_broker_lag_seconds > 5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The broker is away or far behind, so no gate opens.

      - alert: GaitgateStoreFailing
        expr: gaitgate_store_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The audit log cannot be written, so no gate opens.

      # A broker outage deafens remote scanners too, and has an alert of its own.
      - alert: GaitgateScannerDeaf
        expr: gaitgate_gate_listening == 0 unless on (job, instance) gaitgate_broker_connected == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A scanner at {{ $labels.gate }} is deaf, so nobody enters there hands-free."

      - alert: GaitgateLockUnconfirmed
        expr: increase(gaitgate_alerts_total{kind=~"lock_unconfirmed|lock_jammed|not_relocked"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The lock at {{ $labels.gate }} did not do as it was told: {{ $labels.kind }}."

      - alert: GaitgateLockOffline
        expr: gaitgate_lock_online == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The lock at {{ $labels.gate }} is offline."

      # Thieves are rare, so nearly every walk that is not recognised is an owner's.
      - alert: GaitgateOwnersRefused
        expr: |
          sum without (verdict) (increase(gaitgate_verdicts_total{verdict!="legitimate"}[1d]))
            / sum without (verdict) (increase(gaitgate_verdicts_total[1d])) > 0.3
          and sum without (verdict) (increase(gaitgate_verdicts_total[1d])) >= 10
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over 30% of a day's walks to {{ $labels.gate }} were not recognised."

      # A flooding phone is let back in every ten seconds, so the gauge flickers.
      - alert: GaitgatePhonesShed
        expr: max_over_time(gaitgate_phones_shed[2m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Some phones are not listened to, because of an overload or a flood.

      - alert: GaitgateCameraFailed
        expr: gaitgate_camera_failed == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The camera at {{ $labels.gate }} has failed."

      - alert: GaitgateWorkerSilent
        expr: gaitgate_worker_online == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The worker {{ $labels.worker }} is silent."
