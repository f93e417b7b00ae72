# A batch job that sums the numbers up to a limit. With -wait, the command prints its output and ends as it does.
#
#   ./steppe job run -wait -var limit=1000 examples/batch.nomad.hcl

variable "limit" {
  type    = number
  default = 100

  validation {
    condition     = var.limit >= 1
    error_message = "The limit must be at least 1."
  }
}

job "sum" {
  type = "batch"

  group "sum" {
    # A failure here would not mend itself, so it is final.
    restart {
      attempts = 0
    }

    reschedule {
      attempts = 0
    }

    task "add" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args = ["-c", <<-EOT
          total=0
          for n in $(seq ${var.limit}); do total=$((total + n)); done
          echo "The sum of 1 to ${var.limit} is $total"
        EOT
        ]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
