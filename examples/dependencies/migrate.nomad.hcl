# Stands in for a migration of a database. The shop's next release waits for it.

variable "release" {
  default = "1"
}

job "migrate" {
  type = "batch"

  group "migrate" {
    task "migrate" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 3; echo The schema is at version ${var.release}"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
