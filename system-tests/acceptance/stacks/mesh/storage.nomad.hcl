variable "plugin" {
  type = list(string)
}

job "storage" {
  type = "system"

  group "plugin" {
    task "plugin" {
      driver = "raw_exec"

      config {
        command = "/usr/bin/python3"
        args    = concat(["-I"], var.plugin, ["${node.unique.name}"])
      }

      csi_plugin {
        id        = "disks"
        type      = "monolith"
        mount_dir = "/csi"
      }
    }
  }
}
