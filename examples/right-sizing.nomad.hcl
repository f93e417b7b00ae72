# A service that reserves far more than it uses. Steppe proposes smaller sizes, within the task's scaling blocks.
#
#   ./steppe dev examples/right-sizing.nomad.hcl
#   ./steppe job recommend roomy                          # too little history
#   ./steppe job recommend -min-history 20s roomy         # a minute later
#   ./steppe job recommend -min-history 20s -apply roomy

job "roomy" {
  group "app" {
    count = 2

    update {
      min_healthy_time = "1s"
    }

    task "work" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "exec sleep 86400"]
      }

      resources {
        cpu    = 500
        memory = 512
      }

      scaling "cpu" {
        min = 100
        max = 1000
      }

      scaling "mem" {
        min = 64
        max = 1024
      }
    }
  }
}
