# A web service on a dynamic port, with a page made from a template and an HTTP health check. It needs python3.
#
#   ./steppe job run -var greeting=Howdy examples/web.nomad.hcl
#   curl http://127.0.0.1:4646/v1/service/web     # the address and port of each copy

variable "greeting" {
  type    = string
  default = "Hello"
}

job "web" {
  group "server" {
    count = 2

    network {
      port "http" {}
    }

    service {
      name     = "web"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/"
        interval = "1s"
        timeout  = "1s"
      }
    }

    update {
      min_healthy_time = "1s"
      auto_revert      = true
    }

    task "serve" {
      driver = "raw_exec"

      config {
        command = "python3"
        args    = ["-m", "http.server", "--directory", "local", "--bind", "${NOMAD_IP_http}", "${NOMAD_PORT_http}"]
      }

      # ${var...} is filled in when the file is read, {{ ... }} on the node.
      template {
        destination = "local/index.html"
        data        = <<-EOT
          <h1>${var.greeting} from {{ env "NOMAD_ALLOC_NAME" }}</h1>
        EOT
      }

      resources {
        cpu    = 50
        memory = 64
      }
    }
  }
}
