# A service whose releases wait for their migration. The old release serves until then.
#
#   ./steppe job run examples/dependencies
#   ./steppe job run -var release=2 examples/dependencies

variable "release" {
  default = "1"
}

job "shop" {
  depends_on "migrate" {
    status = "complete"
  }

  group "shop" {
    update {
      min_healthy_time = "1s"
    }

    task "shop" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo Serving release ${var.release}; exec sleep 86400"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
