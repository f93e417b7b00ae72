# Runs on every node. A new release is tried on one node first, and the release "bad" is reverted from there.
variable "release" {
  default = "1"
}

job "system-rollout" {
  type = "system"

  update {
    max_parallel     = 2
    canary           = 1
    auto_promote     = true
    auto_revert      = true
    min_healthy_time = "2s"
  }

  group "shipper" {
    restart {
      attempts = 0
    }

    task "shipper" {
      driver = "raw_exec"

      env {
        RELEASE = var.release
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "test $RELEASE != bad && exec sleep 3600"]
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }
}
