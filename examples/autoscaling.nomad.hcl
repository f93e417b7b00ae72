# A service that Steppe scales by its CPU, with at least two copies in office hours. Nothing else has to be installed.
#
#   ./steppe dev examples/autoscaling.nomad.hcl
#   touch /tmp/steppe-load                        # the first copy gets busy, and more are added
#   rm /tmp/steppe-load                           # they go again
#   curl -s http://127.0.0.1:4646/v1/job/busy/scale

job "busy" {
  group "app" {
    scaling {
      min = 1
      max = 5

      policy {
        evaluation_interval = "2s"
        cooldown            = "10s"

        # Aims at a quarter of a core for each copy.
        check "cpu" {
          source = "nomad-apm"
          query  = "avg_cpu"

          strategy "target-value" {
            target    = 25
            threshold = 0.1
          }
        }

        check "office-hours" {
          source       = "schedule"
          query        = "0 8 * * MON-FRI"
          query_window = "10h"
          time_zone    = "Europe/Berlin"

          strategy "fixed-value" {
            value = 2
          }
        }
      }
    }

    update {
      min_healthy_time = "1s"
    }

    task "work" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args = ["-c", <<-EOT
          while sleep 1; do
            while [ $NOMAD_ALLOC_INDEX = 0 ] && [ -e /tmp/steppe-load ]; do :; done
          done
        EOT
        ]
      }

      resources {
        cpu    = 100
        memory = 16
      }
    }
  }
}
