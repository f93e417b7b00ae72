# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  - name: a quick failover is quiet, and a cluster with no leader is not
    interval: 15s
    input_series:
      - {series: 'steppe_scheduler_leader{instance="a"}', values: 1 0 0 0 0 0 0 0 0 0}
      - {series: 'steppe_scheduler_leader{instance="b"}', values: 0 0 1 1 0 0 0 0 0 0}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 45s, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="SteppeHasNoLeader"}', value: 1}]

  - name: lost jobs and a scheduler's own fault are told at once
    interval: 15s
    input_series:
      - {series: 'steppe_scheduler_leader{instance="a"}', values: 1+0x5}
      - {series: 'steppe_cluster_lost_jobs{instance="a"}', values: 0 0 0 2 2 2}
      - {series: 'steppe_scheduler_faults_total{instance="a"}', values: 0 0 0 1 1 1}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 30s, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="SteppeHasLostJobs"}', value: 1}
          - {labels: '{alertname="SteppeSchedulerFaults"}', value: 1}

  - name: a follower that is a few commits behind is quiet, and one that has stopped is not
    interval: 15s
    input_series:
      - {series: 'steppe_scheduler_leader{instance="leader"}', values: 1+0x24}
      - {series: 'steppe_journal_index{instance="leader"}', values: 10+100x24}
      - {series: 'steppe_journal_index{instance="close"}', values: 5+100x24}
      - {series: 'steppe_journal_index{instance="stuck"}', values: 10+0x24}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="SteppeSchedulerLags", instance="stuck"}', value: 1}]

  - name: a job with nothing running is told through a change of leader, and a slow rollout or a finished batch is not
    interval: 1m
    input_series:
      - {series: 'steppe_job_allocations_missing{instance="a", namespace="team", task_job="shop"}', values: 2 2 2 stale}
      - {series: 'steppe_job_allocations_running{instance="a", namespace="team", task_job="shop"}', values: 0 0 0 stale}
      - {series: 'steppe_job_allocations_missing{instance="b", namespace="team", task_job="shop"}', values: _ _ _ 2+0x17}
      - {series: 'steppe_job_allocations_running{instance="b", namespace="team", task_job="shop"}', values: _ _ _ 0+0x17}
      - {series: 'steppe_job_allocations_missing{task_job="rolling"}', values: 1+0x10 0+0x9}
      - {series: 'steppe_job_allocations_running{task_job="rolling"}', values: 2+0x10 3+0x9}
      - {series: 'steppe_job_allocations_missing{task_job="short"}', values: 1+0x20}
      - {series: 'steppe_job_allocations_running{task_job="short"}', values: 2+0x20}
      - {series: 'steppe_job_allocations_missing{task_job="batch"}', values: 0+0x20}
      - {series: 'steppe_job_allocations_running{task_job="batch"}', values: 0+0x20}
    alert_rule_test:
      - {alertname: SteppeJobIsDown, eval_time: 4m}
      - {alertname: SteppeJobIsDegraded, eval_time: 10m}
      - alertname: SteppeJobIsDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: team, task_job: shop}
            exp_annotations:
              summary: No allocation of shop runs.
              action: Run `steppe job explain -namespace team shop`.
    promql_expr_test:
      - expr: count by (alertname, task_job) (ALERTS{alertstate="firing", task_job!=""})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SteppeJobIsDown", task_job="shop"}', value: 1}
          - {labels: '{alertname="SteppeJobIsDegraded", task_job="short"}', value: 1}

  - name: failures, crash loops and long waits are told, and a single restart or a short wait is not
    interval: 1m
    input_series:
      - {series: 'steppe_job_allocations_failed{task_job="crashed"}', values: 0+0x15 1}
      - {series: 'steppe_job_deployment_failed{task_job="reverted"}', values: 0+0x15 1}
      - {series: 'steppe_job_tasks_restarting{task_job="looping"}', values: 1+0x16}
      - {series: 'steppe_job_tasks_restarting{task_job="once"}', values: 0+0x10 1+0x5}
      - {series: 'steppe_job_wait_seconds{task_job="stuck"}', values: 0+60x16}
      - {series: 'steppe_job_wait_seconds{task_job="busy"}', values: 120+0x16}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing", task_job!=""})', eval_time: 14m, exp_samples: []}
      - expr: count by (alertname, task_job) (ALERTS{alertstate="firing", task_job!=""})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="SteppeAllocationsFailed", task_job="crashed"}', value: 1}
          - {labels: '{alertname="SteppeDeploymentFailed", task_job="reverted"}', value: 1}
          - {labels: '{alertname="SteppeTasksKeepRestarting", task_job="looping"}', value: 1}
          - {labels: '{alertname="SteppeJobWaitsTooLong", task_job="stuck"}', value: 1}

  - name: certificates with 20 days and 2 days left are told, as is a silent service, but not one without TLS
    interval: 1m
    input_series:
      - {series: 'steppe_tls_expiry_timestamp_seconds{instance="plain"}', values: 0+0x3}
      - {series: 'steppe_tls_expiry_timestamp_seconds{instance="year"}', values: 31536000+0x3}
      - {series: 'steppe_tls_expiry_timestamp_seconds{instance="weeks"}', values: 1728000+0x3}
      - {series: 'steppe_tls_expiry_timestamp_seconds{instance="days"}', values: 172800+0x3}
      - {series: 'up{job="steppe-agent", instance="silent"}', values: 0+0x3}
      - {series: 'up{job="database", instance="not-ours"}', values: 0+0x3}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing", instance!=""})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="SteppeCertificateExpiresSoon", instance="weeks"}', value: 1}
          - {labels: '{alertname="SteppeCertificateExpiresSoon", instance="days"}', value: 1}
          - {labels: '{alertname="SteppeCertificateExpiresNow", instance="days"}', value: 1}
          - {labels: '{alertname="SteppeServiceIsDown", instance="silent"}', value: 1}

  - name: a lost member is told, and more loudly once none is spare, but a restart or a cluster of one is not
    interval: 1m
    input_series:
      - {series: 'steppe_redundancy_members_expected{instance="a", kind="redis"}', values: 3+0x20}
      - {series: 'steppe_redundancy_members_healthy{instance="a", kind="redis"}', values: 3 2+0x19}
      - {series: 'steppe_redundancy_failure_tolerance{instance="a", kind="redis"}', values: 1 0+0x19}
      - {series: 'steppe_redundancy_members_expected{instance="a", kind="sentinels"}', values: 3+0x20}
      - {series: 'steppe_redundancy_members_healthy{instance="a", kind="sentinels"}', values: 3 3 2 2 3+0x16}
      - {series: 'steppe_redundancy_failure_tolerance{instance="a", kind="sentinels"}', values: 1 1 0 0 1+0x16}
      - {series: 'steppe_redundancy_members_expected{instance="a", kind="schedulers"}', values: 1+0x20}
      - {series: 'steppe_redundancy_members_healthy{instance="a", kind="schedulers"}', values: 1+0x20}
      - {series: 'steppe_redundancy_failure_tolerance{instance="a", kind="schedulers"}', values: 0+0x20}
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS{alertstate="firing", kind!=""})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="SteppeRedundancyIsLost", kind="redis"}', value: 1}]
      - expr: count by (alertname, kind) (ALERTS{alertstate="firing", kind!=""})
        eval_time: 17m
        exp_samples:
          - {labels: '{alertname="SteppeRedundancyIsLost", kind="redis"}', value: 1}
          - {labels: '{alertname="SteppeCannotSurviveAFailure", kind="redis"}', value: 1}

  - name: Sentinel's own defaults, backups that have stopped and a full disk are told
    interval: 1m
    input_series:
      - {series: 'steppe_sentinel_down_after_seconds{job="defaults"}', values: 30+0x10}
      - {series: 'steppe_sentinel_failover_timeout_seconds{job="defaults"}', values: 180+0x10}
      - {series: 'steppe_sentinel_down_after_seconds{job="sound"}', values: 3+0x10}
      - {series: 'steppe_sentinel_failover_timeout_seconds{job="sound"}', values: 10+0x10}
      - {series: 'steppe_backup_interval_seconds{job="sound"}', values: 60+0x10}
      - {series: 'steppe_backup_last_timestamp_seconds{job="sound"}', values: 0+60x10}
      - {series: 'steppe_backup_interval_seconds{job="stopped"}', values: 60+0x10}
      - {series: 'steppe_backup_last_timestamp_seconds{job="stopped"}', values: 0 60+0x9}
      - {series: 'steppe_backup_interval_seconds{job="off"}', values: 0+0x10}
      - {series: 'steppe_backup_last_timestamp_seconds{job="off"}', values: 0+0x10}
      - {series: 'steppe_data_disk_free_bytes{job="sound"}', values: 50000000000+0x10}
      - {series: 'steppe_data_disk_free_bytes{job="full"}', values: 1000000000+0x10}
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing", job!=""})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SteppeRedisFailoverIsSlow", job="defaults"}', value: 1}
          - {labels: '{alertname="SteppeBackupIsOverdue", job="stopped"}', value: 1}
          - {labels: '{alertname="SteppeDiskIsNearlyFull", job="full"}', value: 1}
