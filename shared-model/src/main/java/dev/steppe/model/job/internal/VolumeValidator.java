package dev.steppe.model.job.internal;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.CsiPlugin;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.job.Volume;
import java.util.Set;

/** The rules for a group's volumes and a task's CSI plug-in. */
final class VolumeValidator {
    private VolumeValidator() {}

    static void check(Job job, TaskGroup group, Problems here) {
        here.require(
                group.volumes().size() <= Limits.VOLUMES_PER_GROUP,
                "Volumes",
                "a group can have at most " + Limits.VOLUMES_PER_GROUP);
        group.volumes()
                .forEach((name, volume) ->
                        check(job, group, volume, here.at("Volumes").at(name)));
    }

    static void checkPlugin(Task task, Problems here) {
        CsiPlugin.of(task, here).ifPresent(plugin -> {
            here.require(
                    CsiPlugin.ID.matcher(plugin.id()).matches(),
                    "ID",
                    "must be up to 128 letters, digits, dots, dashes and underscores");
            here.require(
                    Set.of("controller", "node", "monolith").contains(plugin.type()),
                    "Type",
                    "must be controller, node or monolith");
            here.require(
                    !plugin.servesNode() || !Set.of("exec", "java").contains(task.driver()),
                    "Type",
                    "a sandbox's mounts never reach the node; run this plug-in with docker or raw_exec");
            here.requireNotNegative("HealthTimeout", plugin.healthTimeout());
            here.require(
                    !plugin.servesNode() || !plugin.stagePublishBaseDir().equals(plugin.mountDir()),
                    "StagePublishBaseDir",
                    "must differ from mount_dir");
        });
    }

    private static void check(Job job, TaskGroup group, Volume volume, Problems here) {
        here.require(Set.of("host", "csi", "mount").contains(volume.type()), "Type", "must be host, csi or mount");
        here.require(!volume.source().isEmpty(), "Source", "is missing; name a volume");
        if (!volume.accessMode().isEmpty() || volume.type().equals("csi")) {
            AccessMode.check(volume.accessMode(), here.at("AccessMode"));
        }
        if (volume.isHost()) {
            here.ignoredIf(
                    !Set.of("", Volume.FILE_SYSTEM).contains(volume.attachmentMode()),
                    "AttachmentMode",
                    "a host volume is mounted as a file system");
            here.ignoredIf(!volume.mountOptions().isEmpty(), "MountOptions", "a host volume is mounted by its node");
        } else {
            here.require(
                    Set.of("", Volume.FILE_SYSTEM, Volume.BLOCK_DEVICE).contains(volume.attachmentMode()),
                    "AttachmentMode",
                    "must be file-system or block-device");
            MountOptions options = MountOptions.of(volume, here.at("MountOptions"));
            here.require(
                    !volume.isBlock() || options.equals(MountOptions.NONE),
                    "MountOptions",
                    "a block device is not mounted");
        }
        if (volume.sticky()) {
            here.require(volume.isHost(), "Sticky", "is only for host volumes; use per_alloc");
            here.require(!volume.perAlloc(), "Sticky", "cannot be set together with per_alloc");
            here.require(!job.type().runsOnEveryNode(), "Sticky", "is only for service and batch jobs");
        }
        UpdateStrategy update = group.update();
        if (volume.writesAlone() && (!volume.isHost() || volume.sticky() || volume.perAlloc())) {
            if (update != null && update.canary() > 0) {
                here.at("AccessMode")
                        .warn(
                                "allows one writer, so a canary cannot start beside the allocation that it would replace");
            }
            if (group.count() > 1 && !volume.perAlloc() && !volume.sticky()) {
                here.at("AccessMode")
                        .warn("allows one writer, so only one allocation of the group will run; use per_alloc");
            }
        }
    }
}
