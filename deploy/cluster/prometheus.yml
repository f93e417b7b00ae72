# Scrapes a Steppe cluster. Paths are relative to this file. A certificate names a role and not a host, hence server_name.
global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [alerts.yml]
scrape_configs:
  - job_name: steppe-scheduler
    scheme: https
    tls_config: {ca_file: ca.pem, server_name: scheduler.steppe}
    static_configs:
      - targets: [@SCHEDULERS@]
  - job_name: steppe-gateway
    scheme: https
    tls_config: {ca_file: ca.pem, server_name: gateway.steppe}
    static_configs:
      - targets: [@GATEWAYS@]
  - job_name: steppe-agent
    scheme: https
    tls_config: {ca_file: ca.pem, server_name: agent.steppe}
    file_sd_configs:
      - files: [agents.yml]
