job "smoke-test" {
  datacenters = ["lab"]
  namespace   = "live"
  type        = "batch"

  parameterized {
    meta_required = ["expected"]
  }

  task "fetch" {
    driver = "docker"

    restart {
      attempts = 60
      delay    = "1s"
    }

    config {
      image        = "busybox:1"
      network_mode = "host"
      command      = "sh"
      args         = ["/local/fetch.sh"]
    }

    template {
      data        = "timeout 5 wget -qO- {{ range nomadService \"site\" }}http://{{ .Address }}:{{ .Port }}/{{ end }} | grep -x \"$NOMAD_META_expected\""
      destination = "local/fetch.sh"
      change_mode = "noop"
    }
  }
}
