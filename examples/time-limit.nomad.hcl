# Work that would take an hour is stopped after ten seconds. `steppe job explain time-limit` then says why.
job "time-limit" {
  type = "batch"

  group "report" {
    max_run_duration = "10s"

    reschedule {
      attempts = 0
    }

    task "report" {
      driver = "raw_exec"

      config {
        command = "sleep"
        args    = ["3600"]
      }
    }
  }
}
