# A batch job that asks for one NVIDIA card, preferably a large one, and prints which it got.
# It waits until a node has such a card free; `./steppe job explain gpu` says what is missing.
#
#   ./steppe job run -wait examples/gpu.nomad.hcl

job "gpu" {
  type = "batch"

  group "train" {
    task "look" {
      driver = "exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo My card is $CUDA_VISIBLE_DEVICES; ls /dev/nvidia*"]
      }

      resources {
        memory = 32

        device "nvidia/gpu" {
          count = 1

          constraint {
            attribute = "${device.attr.memory}"
            operator  = ">="
            value     = "8 GiB"
          }

          affinity {
            attribute = "${device.attr.memory}"
            operator  = ">="
            value     = "40 GiB"
            weight    = 50
          }
        }
      }
    }
  }
}
