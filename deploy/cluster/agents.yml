# List each agent here, such as "10.0.0.11:4648". Prometheus notices a change with no reload.
- targets: []
