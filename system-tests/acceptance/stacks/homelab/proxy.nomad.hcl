variable "traefik" {
  type = string
}

job "proxy" {
  datacenters = ["lab"]
  type        = "system"

  group "proxy" {
    network {
      port "http" {
        static       = 8880
        host_network = "public"
      }
    }

    task "traefik" {
      driver = "raw_exec"

      config {
        command = var.traefik
        args    = ["--configFile=local/traefik.yml"]
      }

      template {
        data        = file("traefik.yml.tpl")
        destination = "local/traefik.yml"
      }

      consul {}
    }
  }
}
