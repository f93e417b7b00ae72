package dev.steppe.agent.hooks.migration;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.driver.TaskStartException;
import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Task;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.DiskSources;
import dev.steppe.model.protocol.DiskSources.Source;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Fetches the previous allocation's ephemeral disk before any task starts. The tasks get all of the data or none: it is
 * unpacked into a private directory, which is renamed when complete and only then moved into place. If the data cannot
 * be fetched, the tasks start without it.
 */
final class DiskMigrationHook implements GroupHook {
    private static final String EVENT = "Disk Migration";
    private static final String FAILURE_EVENT = "Disk Migration Failed";
    private static final String DONE_KEY = "migration.done";
    private static final long MEGABYTE = 1024 * 1024;
    private static final long MAX_ENTRIES = 1_000_000;
    private static final long BLOCK_BYTES = 4_096;

    private final GroupHookContext group;
    private final NodeSchedulerClient scheduler;
    private final ClientTlsContextSource transport;
    private final Duration retryTimeout;
    private final List<String> tasks;
    private final Path partialDownload;
    private final Path completeDownload;

    /**
     * The allocations that had no data or could not be read. {@code failure} says why the first unreadable one failed.
     */
    private final Set<String> exhaustedSources = new HashSet<>();

    private @Nullable String failure;
    private @Nullable Instant failingSince;
    private String lastEventMessage = "";

    DiskMigrationHook(
            GroupHookContext group,
            NodeSchedulerClient scheduler,
            ClientTlsContextSource transport,
            Duration retryTimeout) {
        this.group = group;
        this.scheduler = scheduler;
        this.transport = transport;
        this.retryTimeout = retryTimeout;
        this.tasks = group.assignment().group().tasks().stream().map(Task::name).toList();
        this.partialDownload = group.directory().root().resolve(ConfinedTaskFileAccess.PRIVATE_PREFIX + "migrating");
        this.completeDownload = group.directory().root().resolve(ConfinedTaskFileAccess.PRIVATE_PREFIX + "migrated");
    }

    @Override
    public void beforeStart() throws TaskStartException, InterruptedException {
        if (group.tasks().stream().anyMatch(DiskMigrationHook::isPastMigration)) {
            return;
        }
        try {
            // If the disk already holds data, that was moved within this node or fetched by an earlier agent process.
            if (!Files.exists(completeDownload) && new EphemeralDiskArchive(group.directory(), tasks).isEmpty()) {
                fetch();
            }
            group.directory().inherit(new AllocationDirectory(completeDownload), tasks);
            DirectoryOperations.delete(completeDownload);
        } catch (IOException e) {
            throw TaskStartException.fatal(TaskStartException.SETUP, "cannot put the migrated disk in place: " + e);
        }
        group.tasks().forEach(task -> task.saveHookState(DONE_KEY, "true"));
    }

    private static boolean isPastMigration(TaskHookContext task) {
        return task.hookState(DONE_KEY).isPresent() || task.state().startedAt() != null;
    }

    /** Asks the scheduler before each attempt, for a fresh ticket and the current state of the other node. */
    private void fetch() throws IOException, InterruptedException {
        while (!Files.exists(completeDownload)) {
            Optional<Source> next = nextSource();
            if (next.isEmpty()) {
                if (failure != null) {
                    emitEvent(FAILURE_EVENT, failure + "; starting with an empty disk");
                }
                return;
            }
            Source source = next.get();
            if (isEmptyOnThisNode(source)) {
                exhaustedSources.add(source.allocationId());
                continue;
            }
            switch (source.state()) {
                case STOPPING -> {
                    emitEvent(EVENT, "Waiting for " + describe(source) + " to end");
                    NodeSchedulerClient.sleepBeforeRetry();
                }
                case UNAVAILABLE -> giveUp(source, source.reason());
                case ENDED -> tryDownload(source);
            }
        }
    }

    /** Waits for an unreachable scheduler, because starting without the data would lose it. */
    private Optional<Source> nextSource() throws InterruptedException {
        Map<String, String> query = Map.of("allocation", group.assignment().id());
        while (true) {
            try {
                return scheduler.get("disk-sources", query, Duration.ZERO, DiskSources.class).sources().stream()
                        .filter(source -> !exhaustedSources.contains(source.allocationId()))
                        .findFirst();
            } catch (Refusal e) {
                if (e.kind() == Refusal.Kind.NOT_FOUND && retryTimeoutExpired()) {
                    failure = "The scheduler names no disk to migrate: " + e.getMessage();
                    return Optional.empty();
                }
                NodeSchedulerClient.sleepBeforeRetry();
            }
        }
    }

    /**
     * If the previous allocation ran on this node, its data has already been moved, so there is nothing to download.
     */
    private boolean isEmptyOnThisNode(Source source) {
        return source.allocationId().equals(group.assignment().previousId())
                && source.state() == DiskSources.State.ENDED
                && Files.isDirectory(group.directory().root().resolveSibling(source.allocationId()));
    }

    private void tryDownload(Source source) throws IOException, InterruptedException {
        try {
            download(source);
        } catch (Refusal e) {
            switch (e.kind()) {
                case NOT_FOUND, TOO_LARGE -> giveUp(source, e.getMessage());
                case OVERLOADED, CONFLICT -> NodeSchedulerClient.sleepBeforeRetry();
                default -> tryAgain(source, e);
            }
        } catch (IOException | JacksonException | InvalidPathException e) {
            tryAgain(source, e);
        } finally {
            DirectoryOperations.delete(partialDownload);
        }
    }

    private void download(Source source) throws IOException {
        InternalHttpRequest call = InternalHttpRequest.get(DiskSources.target(source.allocationId()))
                .header(AgentTicketSigner.HEADER, source.ticket());
        try (HttpConnectionPool connections = new HttpConnectionPool(transport);
                InternalHttpResponse response = connections.open(URI.create("http://" + source.address()), call)) {
            if (response.status() != 200) {
                throw response.refusal();
            }
            EphemeralDiskArchive.Summary size = Json.MAPPER.readValue(
                    requireNonNullElse(response.header(EphemeralDiskArchive.SUMMARY_HEADER), ""),
                    EphemeralDiskArchive.Summary.class);
            if (size.entries() == 0) {
                exhaustedSources.add(source.allocationId());
                return;
            }
            DirectoryOperations.delete(partialDownload);
            requireRoom(size);
            String what = "%d files (%s) from %s".formatted(size.entries(), megabytes(size.bytes()), describe(source));
            emitEvent(EVENT, "Migrating " + what);
            ProgressReporter progress = new ProgressReporter(size.bytes());
            new DiskArchiveUnpacker(
                            DirectoryOperations.create(partialDownload, DirectoryOperations.PRIVATE),
                            size,
                            progress::reached)
                    .unpack(response.body());
            Files.move(partialDownload, completeDownload, StandardCopyOption.ATOMIC_MOVE);
            String leftOut = "; left out " + size.leftOut() + " sockets, pipes, devices or names that are not text";
            emitEvent(EVENT, "Migrated " + what + (size.leftOut() == 0 ? "" : leftOut));
        }
    }

    /** Data that has outgrown the disk that was placed here must not crowd out the node's other allocations. */
    private void requireRoom(EphemeralDiskArchive.Summary size) {
        long free = group.directory().root().toFile().getUsableSpace();
        long requestedBytes = group.assignment().group().ephemeralDisk().sizeMb() * MEGABYTE;
        long room = Math.min(free, Math.max(requestedBytes, free / 2));
        if (size.entries() > MAX_ENTRIES) {
            throw new Refusal(Refusal.Kind.TOO_LARGE, "it has more than " + MAX_ENTRIES + " files");
        }
        if (size.bytes() > room - size.entries() * BLOCK_BYTES) {
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE,
                    "it holds %s, and this node has room for %s".formatted(megabytes(size.bytes()), megabytes(room)));
        }
    }

    private void tryAgain(Source source, Exception cause) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (retryTimeoutExpired()) {
            giveUp(source, requireNonNullElse(cause.getMessage(), cause.toString()));
        } else {
            NodeSchedulerClient.sleepBeforeRetry();
        }
    }

    private boolean retryTimeoutExpired() {
        failingSince = requireNonNullElse(failingSince, Instant.now());
        return Duration.between(failingSince, Instant.now()).compareTo(retryTimeout) >= 0;
    }

    private void giveUp(Source source, String reason) {
        exhaustedSources.add(source.allocationId());
        failingSince = null;
        failure = requireNonNullElse(failure, "Cannot migrate the disk of " + describe(source) + ": " + reason);
    }

    private void emitEvent(String type, String message) {
        if (!message.equals(lastEventMessage)) {
            lastEventMessage = message;
            group.tasks().forEach(task -> task.emitEvent(type, message));
        }
    }

    private static String describe(Source source) {
        String node = source.node().isEmpty() ? "" : " on node " + Problems.quote(source.node());
        return "allocation " + Ids.shorten(source.allocationId()) + node;
    }

    private static String megabytes(long bytes) {
        return String.format(Locale.ROOT, "%.1f MB", (double) bytes / MEGABYTE);
    }

    /**
     * Emits an event for each quarter of a large disk, and no more often, since a task keeps only its last few events.
     */
    private final class ProgressReporter {
        private static final long MIN_STEP = 16 * MEGABYTE;

        private final long total;
        private long reportedBytes;

        ProgressReporter(long total) {
            this.total = total;
        }

        void reached(long bytes) {
            if (bytes < total && bytes - reportedBytes >= Math.max(MIN_STEP, total / 4)) {
                reportedBytes = bytes;
                emitEvent(EVENT, "Copied " + megabytes(bytes) + " of " + megabytes(total));
            }
        }
    }
}
