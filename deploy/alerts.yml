# Prometheus alert rules for one region. docs/how-to/monitoring.md says how to scrape it.
groups:
  - name: steppe
    rules:
      - alert: SteppeHasNoLeader
        expr: max(steppe_scheduler_leader) == 0 or absent(steppe_scheduler_leader)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No scheduler leads, so nothing can change. Running tasks are not affected.
          action: Ask a scheduler for /v1/agent/health, which names the cause, and check Redis.

      - alert: SteppeHasLostJobs
        expr: steppe_cluster_lost_jobs > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} jobs still run, but the cluster's state lacks them, so nothing would replace their tasks."
          action: Restore a backup that has them, run their files again, or stop them.

      - alert: SteppeSchedulerFaults
        expr: increase(steppe_scheduler_faults_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} met a fault of its own, stepped down and reloaded."
          action: Read its log, and report the stack trace.

      - alert: SteppeSchedulerLags
        expr: steppe_journal_index < on () group_left max(steppe_journal_index offset 1m)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is more than a minute behind the journal."
          action: Read its log, and check its connection to Redis.

      - alert: SteppeJournalIsSlow
        expr: histogram_quantile(0.99, rate(steppe_writer_commit_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in a hundred takes over 250 ms.
          action: Check the disk under the journal, and Redis's replicas.

      - alert: SteppeEvaluationsPileUp
        expr: min_over_time(steppe_scheduler_evaluations_ready[5m]) > 100
        labels: {severity: warning}
        annotations:
          summary: Over 100 evaluations have been waiting for a worker for five minutes.
          action: Give the schedulers more CPU, or add one.

      - alert: SteppeWorkCannotBePlaced
        expr: steppe_scheduler_evaluations_blocked > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs have allocations that no node can take."
          action: Run `steppe job status` on them to see what is missing.

      - alert: SteppePlansAreRejected
        expr: rate(steppe_scheduler_plans_rejected_nodes_total[5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Plans keep naming nodes on which they no longer fit.
          action: Look for a node whose events report rejected plans.

      - alert: SteppeNodeIsOutOfTouch
        expr: steppe_node_in_touch == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The schedulers do not hear from the agent at {{ $labels.instance }}.
          action: Read its log, which names the cause.

      - alert: SteppeSchedulerIsUnreachable
        expr: steppe_client_breaker_open == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the scheduler at {{ $labels.scheduler }}."
          action: Check that it runs, and the network between them.

      - alert: SteppeRequestsFail
        expr: |
          sum by (instance) (rate(steppe_http_requests_seconds_count{status=~"5..|429"}[5m]))
            / sum by (instance) (rate(steppe_http_requests_seconds_count[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the requests to {{ $labels.instance }} fail or are shed.
          action: Group steppe_http_requests_seconds_count by route and status, then read the log.

      - alert: SteppeRedundancyIsLost
        expr: max without (instance) (steppe_redundancy_members_expected - steppe_redundancy_members_healthy) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of the cluster's {{ $labels.kind }} are lost."
          action: &doctor Run `steppe doctor`, which names the cause and the fix.

      - alert: SteppeCannotSurviveAFailure
        expr: |
          min without (instance) (steppe_redundancy_failure_tolerance) == 0
            and max without (instance) (steppe_redundancy_members_expected - steppe_redundancy_members_healthy) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: If one more of the cluster's {{ $labels.kind }} fails, nothing can change.
          action: *doctor

      - alert: SteppeRedisFailoverIsSlow
        expr: |
          max without (instance) (steppe_sentinel_down_after_seconds) > 10
            or max without (instance) (steppe_sentinel_failover_timeout_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: With the Sentinels' timeouts, a failover of Redis can stop writes for minutes.
          action: *doctor

      - alert: SteppeBackupIsOverdue
        expr: max without (instance) (time() - steppe_backup_last_timestamp_seconds > 2 * (steppe_backup_interval_seconds > 0))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Two scheduled backups in a row were not taken.
          action: *doctor

      - alert: SteppeDiskIsNearlyFull
        expr: steppe_data_disk_free_bytes < 2 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanize1024 }}B free."
          action: Free some space under its data directory, or enlarge the disk.

      - alert: SteppeServiceIsDown
        expr: up{job=~"steppe.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}.
          action: Start the service. If it runs, Prometheus's list of targets names the error.

      - alert: SteppeCertificateExpiresSoon
        expr: (steppe_tls_expiry_timestamp_seconds > 0) - time() < 30 * 86400
        labels: {severity: warning}
        annotations: &certificate
          summary: The {{ $labels.certificate }} certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}.
          action: Run `steppe doctor`, which says how to replace it.

      - alert: SteppeCertificateExpiresNow
        expr: (steppe_tls_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        labels: {severity: critical}
        annotations: *certificate

  # Only the leader reports on jobs. Leaving out its instance keeps an alert going through a change of leader.
  - name: steppe-workloads
    rules:
      - alert: SteppeJobIsDown
        expr: |
          max without (instance) (steppe_job_allocations_missing) > 0
            and max without (instance) (steppe_job_allocations_running) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No allocation of {{ $labels.task_job }} runs.
          action: &explain Run `steppe job explain -namespace {{ $labels.namespace }} {{ $labels.task_job }}`.

      - alert: SteppeJobIsDegraded
        expr: |
          max without (instance) (steppe_job_allocations_missing) > 0
            and max without (instance) (steppe_job_allocations_running) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.task_job }} runs {{ $value }} fewer allocations than it asks for."
          action: *explain

      - alert: SteppeAllocationsFailed
        expr: max without (instance) (steppe_job_allocations_failed) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} allocations of {{ $labels.task_job }} failed in the last 15 minutes."
          action: *explain

      - alert: SteppeTasksKeepRestarting
        expr: max without (instance) (steppe_job_tasks_restarting) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tasks of {{ $labels.task_job }} have kept restarting for 15 minutes.
          action: *explain

      - alert: SteppeDeploymentFailed
        expr: max without (instance) (steppe_job_deployment_failed) > 0
        labels: {severity: warning}
        annotations:
          summary: A deployment of {{ $labels.task_job }} failed, and the job has not been submitted since.
          action: Find the cause with `steppe job status -namespace {{ $labels.namespace }} {{ $labels.task_job }}`, then run a mended job.

      - alert: SteppeJobWaitsTooLong
        expr: max without (instance) (steppe_job_wait_seconds) > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: Work of {{ $labels.task_job }} has waited {{ $value | humanizeDuration }} for room or for its start.
          action: *explain
