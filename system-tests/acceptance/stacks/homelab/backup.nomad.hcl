job "backup" {
  datacenters = ["lab"]
  type        = "batch"

  periodic {
    crons            = ["15 3 * * *", "15 3,15 * * SUN"]
    time_zone        = "Europe/Lisbon"
    prohibit_overlap = true
  }

  group "backup" {
    volume "data" {
      type      = "host"
      source    = "counter-data"
      read_only = true
    }

    volume "backups" {
      type   = "host"
      source = "backups"
    }

    task "copy" {
      driver = "exec"
      user   = "root"

      config {
        command  = "/bin/sh"
        args     = ["-c", "cat appendonlydir/*.aof > /backups/counter.aof"]
        work_dir = "/data"
        cap_add  = ["dac_override"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }

      volume_mount {
        volume      = "backups"
        destination = "/backups"
      }
    }
  }
}
