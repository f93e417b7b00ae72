# A canary rollout: a new release runs beside the old one until it is promoted.
#
#   ./steppe job run examples/canary.nomad.hcl
#   ./steppe job run -detach -var release=2 examples/canary.nomad.hcl
#   ./steppe job status canary                    # shows the deployment's ID, and one canary
#   ./steppe deployment promote ID                # or `deployment fail ID`, to keep release 1

variable "release" {
  type    = string
  default = "1"
}

job "canary" {
  group "app" {
    count = 2

    update {
      canary           = 1
      max_parallel     = 2
      min_healthy_time = "1s"
      auto_revert      = true
    }

    task "app" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo \"Serving release $RELEASE\"; exec sleep 2147483647"]
      }

      env {
        RELEASE = var.release
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
