package dev.steppe.driver;

import java.time.Duration;
import java.util.function.Predicate;

/**
 * Kills the runs of this data directory that the agent has no record of, as after its state was deleted. Nothing else
 * would stop them, and they would run beside their replacements. A plug-in's driver may implement this
 * too. It is called before the node registers.
 */
public interface OrphanedTaskReaper {
    /**
     * How long an orphan has between SIGTERM and SIGKILL. Its own kill signal and timeout were lost with its record.
     */
    Duration KILL_TIMEOUT = Duration.ofSeconds(5);

    /** Tells whether the agent has a record of an allocation ID, or of a run ID. */
    record KnownIds(Predicate<String> allocation, Predicate<String> run) {}

    /** @return false if it could not look everywhere, and is to be called again */
    boolean reap(KnownIds known) throws InterruptedException;
}
