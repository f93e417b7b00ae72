job "site" {
  datacenters = ["lab"]
  namespace   = "live"

  update {
    min_healthy_time = "1s"
  }

  group "site" {
    network {
      port "http" {
        to = 80
      }
    }

    service {
      name     = "site"
      provider = "nomad"
      port     = "http"
    }

    task "site" {
      driver       = "docker"
      kill_timeout = "1s"

      config {
        image   = "busybox:1"
        command = "sh"
        args    = ["-c", "echo \"$RELEASE\" > /local/index.html; exec httpd -f -p 80 -h /local"]
        ports   = ["http"]
      }

      template {
        data        = "RELEASE=\"{{ key \"site/release\" }}\""
        destination = "local/release.env"
        env         = true
        splay       = "0s"
      }
    }
  }
}
