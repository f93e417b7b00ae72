# The smallest useful service: two copies of a shell loop, which may be scaled from 1 to 10.
#
#   ./steppe dev examples/hello.nomad.hcl
#   ./steppe job status hello
#   ./steppe job scale hello +2
#   ./steppe alloc logs -job hello

job "hello" {
  group "greeter" {
    count = 2

    scaling {
      min = 1
      max = 10
    }

    update {
      min_healthy_time = "1s"
    }

    task "greet" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while echo \"Hello from copy $NOMAD_ALLOC_INDEX\"; do sleep 5; done"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
