package dev.steppe.agent.hooks.volume;

import dev.steppe.agent.hooks.volume.csi.CsiPluginRegistry;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.protocol.VolumeCall.VolumeCallResult;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Takes the leader's steps: on a host volume's directory, or by a call to this node's CSI controller. */
@RestController
final class VolumeCallController {
    private final HostVolumeDirectories directories;
    private final CsiPluginRegistry plugins;
    private final Map<List<String>, CallOrder> orders = new ConcurrentHashMap<>();

    /** Keeps the attaches and detaches of one volume and node in order, even if two leaders send them. */
    private static final class CallOrder {
        final ReentrantLock lock = new ReentrantLock();
        long newestIndex;
    }

    VolumeCallController(HostVolumeDirectories directories, CsiPluginRegistry plugins) {
        this.directories = directories;
        this.plugins = plugins;
    }

    @PostMapping(VolumeCall.ROUTE)
    VolumeCallResult call(@RequestBody VolumeCall call) throws InterruptedException {
        VolumeSpec volume = call.volume();
        try {
            if (volume.type() != VolumeSpec.VolumeKind.HOST) {
                VolumeGrant grant = call.grant();
                return grant == null ? callController(call) : inOrder(call, grant);
            }
            if (call.step() == VolumeCall.Step.DELETE) {
                directories.delete(volume);
                return VolumeCallResult.DONE;
            }
            return VolumeCallResult.DONE.withCreated(
                    volume.withHostPath(directories.create(volume).toString()));
        } catch (IOException e) {
            return VolumeCallResult.DONE.withFailure(
                    e instanceof FileSystemException || e.getMessage() == null ? e.toString() : e.getMessage());
        }
    }

    private VolumeCallResult inOrder(VolumeCall call, VolumeGrant grant) throws IOException, InterruptedException {
        CallOrder order = orders.computeIfAbsent(
                List.of(
                        call.incarnation(),
                        call.volume().pluginId(),
                        call.volume().externalId(),
                        grant.attachedTo()),
                _ -> new CallOrder());
        if (!order.lock.tryLock()) {
            throw new IOException("an earlier call to the plug-in has not ended");
        }
        try {
            if (call.index() < order.newestIndex) {
                throw new IOException("a later call has overtaken this one");
            }
            order.newestIndex = call.index();
            return callController(call);
        } finally {
            order.lock.unlock();
        }
    }

    private VolumeCallResult callController(VolumeCall call) throws IOException, InterruptedException {
        return plugins.require(call.volume().pluginId(), true).client().control(call);
    }
}
