locals {
  database = "counter-db.service.consul"
}

job "counter" {
  datacenters = ["lab"]

  update {
    min_healthy_time = "1s"
  }

  group "web" {
    count = 2

    network {
      port "http" {
        to = 8080
      }
    }

    service {
      name = "counter"
      port = "http"
      tags = ["traefik.enable=true", "traefik.http.routers.counter.rule=Host(`counter.test`)"]

      check {
        type     = "tcp"
        interval = "1s"
        timeout  = "5s"
      }
    }

    task "await-db" {
      driver = "docker"

      lifecycle {
        hook = "prestart"
      }

      config {
        image   = "busybox:1"
        command = "sh"
        args    = ["-c", "until echo QUIT | nc ${local.database} 6379; do sleep 1; done"]
      }
    }

    task "web" {
      driver       = "docker"
      kill_timeout = "1s"

      config {
        image   = "redis:7.2"
        command = "httpd"
        args    = ["-f", "-p", "8080", "-h", "${NOMAD_TASK_DIR}/www"]
        ports   = ["http"]
        volumes = ["/etc/hostname:/host-name:ro"]
        cap_add = ["net_raw"]
      }

      vault {
        role = "counter"
      }

      template {
        data        = "REDISCLI_AUTH={{ with secret \"kv/data/lab/counter\" }}{{ .Data.data.password }}{{ end }}"
        destination = "secrets/db.env"
        env         = true
      }

      template {
        data        = <<-EOT
          #!/bin/sh
          printf 'Content-Type: text/plain\n\n'
          redis-cli -h ${local.database} incr visits
        EOT
        destination = "local/www/cgi-bin/visit"
        perms       = "755"
      }
    }
  }
}
