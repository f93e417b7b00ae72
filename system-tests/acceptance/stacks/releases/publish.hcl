variable "release" {
  type = string
}

job "publish" {
  datacenters = ["lab"]
  namespace   = "live"
  type        = "batch"

  constraint {
    attribute = "${meta.pool}"
    value     = "live"
  }

  reschedule {
    attempts = 0
  }

  task "publish" {
    driver = "docker"

    restart {
      attempts = 0
      mode     = "fail"
    }

    config {
      image        = "busybox:1"
      network_mode = "host"
      entrypoint   = ["sh"]
      args         = ["/local/publish.sh"]
    }

    vault {
      role = "publisher"
    }

    consul {}

    env {
      RELEASE = var.release
    }

    template {
      data        = <<-EOT
        {{- with secret "kv/live/signing" }}
        SIGNATURE="{{ .Data.data.name }}"
        {{- end }}
      EOT
      destination = "secrets/signing.env"
      env         = true
    }

    template {
      data        = <<-EOT
        value="$RELEASE by $SIGNATURE"
        request='PUT /v1/kv/site/release HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n%s'
        { printf "$request" "$${#value}" "$value"; sleep 2; } | nc 127.0.0.1 8500 | grep true
      EOT
      destination = "local/publish.sh"
    }
  }
}
