job "edge" {
  update {
    min_healthy_time = "1s"
  }

  group "edge" {
    network {
      mode = "bridge"

      port "http" {
        static       = 8881
        to           = 80
        host_network = "public"
      }
    }

    service {
      name = "edge"

      connect {
        sidecar_service {
          proxy {
            transparent_proxy {}
          }
        }
      }
    }

    task "edge" {
      driver       = "docker"
      kill_timeout = "1s"

      config {
        image   = "busybox:1"
        command = "httpd"
        args    = ["-f", "-p", "80", "-h", "/local"]
      }

      template {
        data        = <<-EOT
          #!/bin/sh
          printf 'Content-Type: text/plain\n\n'
          timeout 5 wget -qO- http://notes.virtual.consul/ || echo refused
        EOT
        destination = "local/cgi-bin/notes"
        perms       = "755"
      }
    }
  }
}
