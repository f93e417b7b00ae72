package dev.steppe.agent.hooks.volume;

import dev.steppe.agent.hooks.volume.csi.CsiPluginRegistry;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.MountTable;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.node.CsiPluginInstance.CsiCapability;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;

/** Has the node's CSI plug-in stage a volume once, and publish it for each claim. */
@Component
final class CsiMounter implements VolumeMounter {
    private final CsiPluginRegistry plugins;

    CsiMounter(CsiPluginRegistry plugins) {
        this.plugins = plugins;
    }

    @Override
    public VolumeSpec.VolumeKind kind() {
        return VolumeSpec.VolumeKind.CSI;
    }

    @Override
    public Path mount(VolumeGrant grant, MountOptions asked, Consumer<String> tell)
            throws IOException, InterruptedException {
        CsiPluginRegistry.RunningPlugin plugin = plugins.require(grant.volume().pluginId(), false);
        Path onHost = plugins.mountDirectory(grant.volume().pluginId());
        VolumeGrant merged = grant.withVolume(
                grant.volume().withMountOptions(asked.over(grant.volume().mountOptions())));
        String staging = "";
        if (plugin.instance().can(CsiCapability.STAGE_UNSTAGE_VOLUME)) {
            // Not Files.createDirectories, which would look into a mount that may hang.
            if (MountTable.within(onHost.resolve(stagingName(grant))).isEmpty()) {
                DirectoryOperations.create(onHost.resolve(stagingName(grant)), DirectoryOperations.PRIVATE);
            }
            staging = plugin.mountDirectory().resolve(stagingName(grant)).toString();
            plugin.client().stage(merged, staging);
        }
        plugin.client()
                .publish(
                        merged,
                        staging,
                        plugin.mountDirectory()
                                .resolve(VolumeMounter.mountPointName(grant))
                                .toString());
        Path target = onHost.resolve(VolumeMounter.mountPointName(grant));
        // Otherwise the task would write to the empty directory under a mount that only the plug-in's container sees.
        if (!grant.block() && MountTable.within(target).isEmpty()) {
            throw new IOException("the plug-in has published it, but the node sees no mount at " + target);
        }
        return target;
    }

    @Override
    public void unmount(VolumeGrant grant, boolean last) throws IOException, InterruptedException {
        CsiPluginRegistry.RunningPlugin plugin = plugins.require(grant.volume().pluginId(), false);
        Path onHost = plugins.mountDirectory(grant.volume().pluginId());
        plugin.client()
                .unpublish(
                        grant,
                        plugin.mountDirectory()
                                .resolve(VolumeMounter.mountPointName(grant))
                                .toString());
        removeUnmounted(onHost.resolve(VolumeMounter.mountPointName(grant)));
        if (last && plugin.instance().can(CsiCapability.STAGE_UNSTAGE_VOLUME)) {
            plugin.client()
                    .unstage(
                            grant,
                            plugin.mountDirectory().resolve(stagingName(grant)).toString());
            removeUnmounted(onHost.resolve(stagingName(grant)));
        }
    }

    private static void removeUnmounted(Path point) throws IOException {
        if (!MountTable.within(point).isEmpty()) {
            throw new IOException("the plug-in has left " + point + " mounted");
        }
        try {
            Files.deleteIfExists(point);
        } catch (DirectoryNotEmptyException _) {
            // What a plug-in has left there is not the agent's to delete.
        }
    }

    private static String stagingName(VolumeGrant grant) {
        return "staging-" + VolumeMounter.fileName(grant.volume().key());
    }
}
