package dev.steppe.agent.allocation;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.workspace.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes the directories of allocations that have ended, oldest first. Their records stay, so none is run again. */
final class Collector {
    private static final Logger log = LoggerFactory.getLogger(Collector.class);

    private final AllocationSettings settings;
    private final Path directory;

    Collector(AllocationSettings settings, Path directory) {
        this.settings = settings;
        this.directory = directory;
    }

    void trim(Collection<ManagedAllocation> all) {
        Set<String> awaited = all.stream()
                .filter(it -> !it.ended() && !it.progress().begun())
                .map(it -> it.allocation().previousId())
                .collect(Collectors.toSet());
        List<ManagedAllocation> ended = all.stream()
                .filter(it -> it.ended()
                        && !awaited.contains(it.id())
                        && Files.exists(it.directory().root()))
                .sorted(Comparator.comparing(it -> requireNonNull(it.progress().endedAt())))
                .toList();
        int left = ended.size();
        for (ManagedAllocation oldest : ended) {
            if (left-- > settings.keepEnded() || diskIsLow()) {
                removeFiles(oldest);
            }
        }
    }

    void removeFiles(ManagedAllocation allocation) {
        try {
            Directories.delete(allocation.directory().root());
        } catch (IOException e) {
            log.warn("Cannot remove the files of allocation {}: {}", allocation.id(), e.toString());
        }
    }

    private boolean diskIsLow() {
        return directory.toFile().getUsableSpace() / (1024 * 1024) < settings.minFreeDiskMb();
    }
}
