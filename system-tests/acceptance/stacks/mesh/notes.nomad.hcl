job "notes" {
  update {
    min_healthy_time = "1s"
  }

  group "notes" {
    network {
      mode = "bridge"

      port "metrics" {
        to = 9102
      }
    }

    service {
      name = "notes"
      port = "8080"

      meta {
        metrics_port = "${NOMAD_HOST_PORT_metrics}"
      }

      check {
        type     = "http"
        path     = "/"
        expose   = true
        interval = "1s"
        timeout  = "5s"
      }

      connect {
        sidecar_service {
          proxy {
            transparent_proxy {}
          }
        }
      }
    }

    volume "data" {
      type            = "csi"
      source          = "notes-data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "notes" {
      driver       = "docker"
      kill_timeout = "1s"

      config {
        image   = "busybox:1"
        command = "sh"
        args    = ["-c", "echo $NOMAD_ALLOC_ID >> /data/index.html; exec httpd -f -p 127.0.0.1:8080 -h /data"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }

      resources {
        memory     = 64
        memory_max = 128
      }
    }
  }
}
