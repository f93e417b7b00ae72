job "counter-db" {
  datacenters = ["lab"]

  update {
    min_healthy_time = "1s"
  }

  group "db" {
    volume "data" {
      type            = "host"
      source          = "counter-data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "redis" {
      driver = "docker"
      user   = "999:999"

      config {
        image   = "redis:7.2"
        command = "redis-server"
        args    = ["/etc/redis.conf"]
        volumes = ["secrets/redis.conf:/etc/redis.conf:ro"]
      }

      vault {}

      template {
        data        = <<-EOT
          dir /data
          appendonly yes
          appendfsync always
          requirepass {{ with secret "kv/data/lab/counter" }}{{ .Data.data.password }}{{ end }}
        EOT
        destination = "secrets/redis.conf"
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }

      service {
        name         = "counter-db"
        port         = 6379
        address_mode = "driver"

        check {
          type         = "tcp"
          address_mode = "driver"
          interval     = "1s"
          timeout      = "5s"
        }
      }
    }
  }
}
