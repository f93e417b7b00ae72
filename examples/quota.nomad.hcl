# More work than the quota of `steppe quota init` allows: three run, and the fourth waits.
#
#   steppe quota init && steppe quota apply spec.hcl
#   steppe namespace apply -quota default-quota research
#   steppe job run -namespace research examples/quota.nomad.hcl
job "workers" {
  group "worker" {
    count = 4

    task "main" {
      driver = "raw_exec"

      config {
        command = "/bin/sleep"
        args    = ["3600"]
      }

      resources {
        cpu    = 100
        memory = 300
      }
    }
  }
}
