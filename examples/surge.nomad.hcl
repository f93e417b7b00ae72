# A service of one that answers all through a drain of its node. It needs python3, and a second node.
#
#   ./steppe job run examples/surge.nomad.hcl
#   ./steppe node drain -enable node-1     # or whichever node `job status surge` names

job "surge" {
  group "server" {
    # The replacement starts first, and the original stops once that has been healthy for two seconds.
    migrate {
      surge            = true
      min_healthy_time = "2s"
    }

    # Time for clients to notice that the original has left the catalogue.
    shutdown_delay = "2s"

    network {
      port "http" {}
    }

    service {
      name     = "surge"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/"
        interval = "1s"
        timeout  = "1s"
      }
    }

    task "serve" {
      driver = "raw_exec"

      config {
        command = "python3"
        args    = ["-m", "http.server", "--directory", "local", "--bind", "${NOMAD_IP_http}", "${NOMAD_PORT_http}"]
      }

      resources {
        cpu    = 50
        memory = 64
      }
    }
  }
}
