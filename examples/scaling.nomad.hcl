# One group of workers for each queue, each with bounds that every scaling request must keep to.
# With --prometheus URL, Steppe also runs each policy, and scales a group by the length of its queue.
#
#   ./steppe job run examples/scaling.nomad.hcl
#   ./steppe job scale workers mail +2
#   ./steppe job scale workers mail 50            # refused: above max

locals {
  queues = {
    mail   = { min = 1, max = 5 }
    images = { min = 0, max = 20 }
  }
}

job "workers" {
  update {
    min_healthy_time = "1s"
  }

  dynamic "group" {
    for_each = local.queues
    iterator = queue
    labels   = [queue.key]

    content {
      # With no count, a group starts at its minimum.
      scaling {
        min = queue.value.min
        max = queue.value.max

        policy {
          cooldown = "1m"

          check "backlog" {
            source = "prometheus"
            query  = "queue_length{queue=\"${queue.key}\"}"

            strategy "target-value" {
              target = 100
            }
          }
        }
      }

      task "work" {
        driver = "raw_exec"

        config {
          command = "/bin/sh"
          args    = ["-c", "echo 'Working on the ${queue.key} queue'; exec sleep 2147483647"]
        }

        resources {
          cpu    = 20
          memory = 16
        }
      }
    }
  }
}
