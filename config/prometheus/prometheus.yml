scrape_configs:
  - job_name: gaitgate # the rules expect this name
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9730"]

rule_files:
  - rules.yml
