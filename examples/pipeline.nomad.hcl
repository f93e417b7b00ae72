# A pipeline that fans out and in again. Two dispatches run at a time, and the rest wait in order.
#
#   ./steppe job run examples/pipeline.nomad.hcl
#   for day in 1 2 3 4 5; do ./steppe job dispatch -detach -meta day=$day report; done
#   ./steppe job queue report

locals {
  stages = {
    extract   = { count = 1, after = [] }
    transform = { count = 3, after = ["extract"] }
    load      = { count = 1, after = ["transform"] }
  }
}

job "report" {
  type = "batch"

  parameterized {
    meta_required  = ["day"]
    max_concurrent = 2
  }

  dynamic "group" {
    for_each = local.stages
    labels   = [group.key]

    content {
      count = group.value.count
      after = group.value.after

      task "work" {
        driver = "raw_exec"

        config {
          command = "/bin/sh"
          args    = ["-c", "echo $NOMAD_GROUP_NAME, part $NOMAD_ALLOC_INDEX of day $NOMAD_META_day; sleep 2"]
        }

        resources {
          cpu    = 50
          memory = 16
        }
      }
    }
  }
}
