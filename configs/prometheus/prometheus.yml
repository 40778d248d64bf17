# A Prometheus for oodrel. Merge it into yours, and keep the job's name: the alerts select by it.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: oodrel
    # The secret of `oodrel token create prometheus --scopes read`. For hosts with different
    # secrets, repeat this section under other names, and give their targets `labels: {job: oodrel}`.
    authorization:
      credentials_file: prometheus.token
    # Where the daemon has `tls`; with client_ca_file, also cert_file and key_file:
    # scheme: https
    # tls_config: {ca_file: host.crt}
    static_configs:
      # The `listen` address of each host; or its `metrics_listen`, which needs no authorization.
      - targets: ["127.0.0.1:7878"]
