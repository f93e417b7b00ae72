# Six workers that want to be spread over the nodes. A drain bunches them, and a rebalance spreads them again.
#
#   ./steppe job run examples/rebalance.nomad.hcl
#   ./steppe node drain -enable node-1 && ./steppe node drain -disable node-1
#   ./steppe rebalance

job "workers" {
  group "worker" {
    count = 6

    spread {
      attribute = "${node.unique.name}"
    }

    # Drains and rebalances both move two at a time.
    migrate {
      max_parallel     = 2
      health_check     = "task_states"
      min_healthy_time = "1s"
    }

    update {
      min_healthy_time = "1s"
    }

    task "work" {
      driver = "raw_exec"

      config {
        command = "sleep"
        args    = ["86400"]
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }
}
