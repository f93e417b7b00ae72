global:
  checkNewVersion: false
  sendAnonymousUsage: false
entryPoints:
  web:
    address: '{{ env "NOMAD_ADDR_http" }}'
providers:
  providersThrottleDuration: 100ms
  consulCatalog:
    exposedByDefault: false
    refreshInterval: 500ms
    endpoint:
      address: 127.0.0.1:8500
