package dev.steppe.agent.spi.hook;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** A container engine that cannot join a namespace made by others, and so must make the group's itself. */
public interface NetworkNamespaceHolder {
    /** The file of an unconnected namespace that the group's containers will join; empty if it has no containers. */
    Optional<Path> hold(GroupHookContext group) throws IOException, InterruptedException;

    /** The held namespace has its addresses. */
    void connected(GroupHookContext group, GroupNetwork network) throws IOException;

    /** The hosts files of the containers in the group's network. A task that starts may bring another. */
    Set<Path> hostsFiles(GroupHookContext group) throws IOException;
}
