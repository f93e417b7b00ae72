package dev.steppe.scheduler.fleet.volume;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.job.Volume;
import dev.steppe.model.json.Json;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.model.volume.VolumeSpec.VolumeKind;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/** The rules for a volume that need no state. */
final class VolumeSpecValidator {
    private static final Pattern NAME = Pattern.compile("[^/'\\p{Cntrl}]{1,%d}".formatted(Limits.NAME_LENGTH));
    private static final String NAME_RULE =
            "must have 1 to %d characters, and no slash or apostrophe".formatted(Limits.NAME_LENGTH);

    private VolumeSpecValidator() {}

    /** @param create false for a volume that is only registered */
    static void check(VolumeSpec volume, boolean create, Problems here) {
        if (Json.bytes(volume).length > Limits.VOLUME_BYTES) {
            here.error("a volume can have at most " + Limits.VOLUME_BYTES + " bytes of JSON");
            return;
        }
        VolumeKind kind = volume.type();
        here.require(NAME.matcher(volume.id()).matches() && !volume.id().matches("\\.\\.?"), "ID", NAME_RULE);
        here.require(NAME.matcher(volume.name()).matches(), "Name", NAME_RULE);
        here.require(
                !volume.requestedCapabilities().isEmpty(),
                "RequestedCapabilities",
                "is missing; add a capability block with an access_mode");
        here.each("RequestedCapabilities", volume.requestedCapabilities(), (capability, at) -> {
            AccessMode.check(capability.accessMode(), at.at("AccessMode"));
            at.require(
                    capability.attachmentMode().equals(Volume.FILE_SYSTEM)
                            || (kind == VolumeKind.CSI && capability.isBlock()),
                    "AttachmentMode",
                    "must be file-system, or block-device for a CSI volume");
        });
        long most = volume.requestedCapacityMax();
        here.requireRange("RequestedCapacityMax", most, 0, Long.MAX_VALUE);
        here.requireRange("RequestedCapacityMin", volume.requestedCapacityMin(), 0, most > 0 ? most : Long.MAX_VALUE);
        here.ignoredIf(
                kind != VolumeKind.CSI && (most > 0 || volume.requestedCapacityMin() > 0),
                "RequestedCapacityMin",
                "only a CSI volume has a size");
        JobReader.checkNodeConstraints(volume.constraints(), here);

        boolean csi = kind == VolumeKind.CSI;
        boolean host = kind == VolumeKind.HOST;
        BiConsumer<String, Boolean> unwanted = (field, isSet) -> here.require(
                !isSet,
                field,
                "cannot be set when a %s volume is %s".formatted(Json.name(kind), create ? "created" : "registered"));
        unwanted.accept("ExternalID", !volume.externalId().isEmpty() && (!csi || create));
        unwanted.accept("Context", !volume.context().isEmpty() && (!csi || create));
        unwanted.accept("CloneID", !volume.cloneId().isEmpty() && !(csi && create));
        unwanted.accept("SnapshotID", !volume.snapshotId().isEmpty() && !(csi && create));
        unwanted.accept(
                "RequestedTopologies",
                !csi
                        && !(volume.requestedTopologies().isEmpty()
                                && volume.topologies().isEmpty()));
        unwanted.accept("Source", !volume.source().isEmpty() && kind != VolumeKind.MOUNT);
        unwanted.accept("NodeID", !volume.nodeId().isEmpty() && !host);
        unwanted.accept("NodePool", !volume.nodePool().isEmpty() && !host);
        unwanted.accept("Constraints", !volume.constraints().isEmpty() && csi);
        unwanted.accept("HostPath", !volume.hostPath().isEmpty());
        unwanted.accept("MountOptions", host && !volume.mountOptions().equals(MountOptions.NONE));
        unwanted.accept("Secrets", host && !volume.secrets().isEmpty());
        unwanted.accept(
                "Parameters", kind == VolumeKind.MOUNT && !volume.parameters().isEmpty());
        unwanted.accept(
                "PluginID", kind == VolumeKind.MOUNT && !volume.pluginId().isEmpty());
        switch (kind) {
            case CSI -> {
                here.require(!volume.pluginId().isEmpty(), "PluginID", "is missing");
                here.require(create || !volume.externalId().isEmpty(), "ExternalID", "is missing");
                here.require(
                        volume.cloneId().isEmpty() || volume.snapshotId().isEmpty(),
                        "CloneID",
                        "cannot be set together with snapshot_id");
            }
            case HOST -> checkHost(volume, create, here);
            case MOUNT -> checkShare(volume, here);
        }
    }

    private static void checkHost(VolumeSpec volume, boolean create, Problems here) {
        here.require(
                create,
                "Type",
                "a host volume is made by `volume create`; to offer a directory that exists, start the agent with --host-volume");
        here.require(
                VolumeSpec.HOST_ID.matcher(volume.id()).matches(),
                "ID",
                "must be up to 128 letters, digits, dots, dashes and underscores");
        here.require(Set.of("", "mkdir").contains(volume.pluginId()), "PluginID", "must be \"mkdir\", or left out");
        volume.parameters().forEach((name, value) -> {
            Problems at = here.at("Parameters");
            switch (name) {
                case "mode" -> at.require(value.matches("0?[0-3]?[0-7]{3}"), name, "must be octal, such as \"0750\"");
                case "uid", "gid" -> at.require(value.matches("\\d{1,9}"), name, "must be a number");
                default -> at.at(name).error("is unknown; a host volume has mode, uid and gid");
            }
        });
    }

    private static void checkShare(VolumeSpec volume, Problems here) {
        here.require(
                volume.source().matches("[^-\\p{Cntrl}]\\P{Cntrl}*"),
                "Source",
                "must name what to mount, such as \"nas:/export\"");
        here.at("MountOptions")
                .require(
                        volume.mountOptions().fsType().matches("\\w[\\w.-]*"),
                        "FSType",
                        "must name a file system, such as \"nfs\", or \"none\" for a bind mount");
        here.at("MountOptions")
                .require(
                        volume.mountOptions().mountFlags().stream().allMatch(it -> it.matches("\\P{Cntrl}+")),
                        "MountFlags",
                        "cannot be empty, or hold a control character");
        volume.secrets()
                .forEach((name, value) -> here.at("Secrets")
                        .require(
                                name.matches("[A-Za-z_]\\w*") && value.indexOf('\0') < 0,
                                name,
                                "must suit an environment variable of the mount program, such as PASSWD"));
    }
}
