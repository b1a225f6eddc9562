# promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: an intruder fires at once, and a door held open is no intruder
    interval: 1m
    input_series:
      - {series: 'gaitgate_alerts_total{gate="front",kind="intruder"}', values: 0x4 1x10}
      - {series: 'gaitgate_alerts_total{gate="front",kind="held_open"}', values: 0+1x15}
    alert_rule_test:
      - {alertname: GaitgateIntruder, eval_time: 4m}
      - alertname: GaitgateIntruder
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, gate: front, kind: intruder}
            exp_annotations: {summary: "Alert at front: intruder. The dashboard says whose phone."}
      - {alertname: GaitgateIntruder, eval_time: 12m}

  - name: a restart, which resets the counters, is no alert
    interval: 1m
    input_series:
      - {series: 'gaitgate_alerts_total{gate="front",kind="intruder"}', values: 3x4 0x4}
    alert_rule_test:
      - {alertname: GaitgateIntruder, eval_time: 6m}

  - name: a deaf scanner fires, but not while the broker is the cause
    interval: 1m
    input_series:
      - {series: 'gaitgate_gate_listening{gate="front"}', values: 1 0x10}
      - {series: gaitgate_broker_connected, values: 1x4 0x6}
    alert_rule_test:
      - {alertname: GaitgateScannerDeaf, eval_time: 2m}
      - alertname: GaitgateScannerDeaf
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, gate: front}
            exp_annotations:
              summary: A scanner at front is deaf, so nobody enters there hands-free.
      - {alertname: GaitgateBrokerDown, eval_time: 4m}
      - {alertname: GaitgateScannerDeaf, eval_time: 8m}
      - &broker_down
        alertname: GaitgateBrokerDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The broker is away or far behind, so no gate opens."}

  - name: a broker that is connected but far behind is down
    interval: 1m
    input_series:
      - {series: gaitgate_broker_connected, values: 1x8}
      - {series: gaitgate_broker_lag_seconds, values: 0+2x8}
    alert_rule_test: [*broker_down]

  - name: locks
    interval: 1m
    input_series:
      - {series: 'gaitgate_alerts_total{gate="front",kind="lock_unconfirmed"}', values: 0x2 1x5}
      - {series: 'gaitgate_lock_online{gate="front"}', values: 1x8}
      - {series: 'gaitgate_lock_online{gate="back"}', values: 0x8}
    alert_rule_test:
      - {alertname: GaitgateLockUnconfirmed, eval_time: 2m}
      - alertname: GaitgateLockUnconfirmed
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, gate: front, kind: lock_unconfirmed}
            exp_annotations:
              summary: "The lock at front did not do as it was told: lock_unconfirmed."
      - alertname: GaitgateLockOffline
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, gate: back}
            exp_annotations: {summary: The lock at back is offline.}

  - name: owners are refused too often at a busy gate, but not at a good one or a quiet one
    interval: 5m
    input_series:
      - {series: 'gaitgate_verdicts_total{gate="busy",verdict="legitimate"}', values: 0+1x24}
      - {series: 'gaitgate_verdicts_total{gate="busy",verdict="undecided"}', values: 0+1x24}
      - {series: 'gaitgate_verdicts_total{gate="good",verdict="legitimate"}', values: 0+9x24}
      - {series: 'gaitgate_verdicts_total{gate="good",verdict="counterfeit"}', values: 0+1x24}
      - {series: 'gaitgate_verdicts_total{gate="quiet",verdict="undecided"}', values: 0 2x23}
    alert_rule_test:
      - alertname: GaitgateOwnersRefused
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, gate: busy}
            exp_annotations: {summary: "Over 30% of a day's walks to busy were not recognised."}

  - name: phones are shed for long, if not at every scrape
    interval: 1m
    input_series:
      - {series: 'gaitgate_phones_shed{instance="flooded"}', values: 1 0 1 0 1 0 1 0 1 0 1 0 1}
      - {series: 'gaitgate_phones_shed{instance="recovered"}', values: 40x4 0x7}
    alert_rule_test:
      - alertname: GaitgatePhonesShed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: flooded}
            exp_annotations: {summary: "Some phones are not listened to, because of an overload or a flood."}

  - name: the daemon, its store, its workers and its cameras
    interval: 1m
    input_series:
      - {series: 'up{job="gaitgate"}', values: 1 0x3}
      - {series: 'up{job="other"}', values: 0x4}
      - {series: gaitgate_store_healthy, values: 1 0x3}
      - {series: 'gaitgate_camera_failed{gate="front"}', values: 0 1x3}
      - {series: 'gaitgate_worker_online{worker="a"}', values: 1 0x3}
    alert_rule_test:
      - alertname: GaitgateDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: gaitgate}
            exp_annotations: {summary: "gaitgate does not answer, so no gate opens."}
      - alertname: GaitgateStoreFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The audit log cannot be written, so no gate opens."}
      - alertname: GaitgateCameraFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, gate: front}
            exp_annotations: {summary: The camera at front has failed.}
      - alertname: GaitgateWorkerSilent
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, worker: a}
            exp_annotations: {summary: The worker a is silent.}
