package dev.steppe.agent.spi.hook;

import dev.steppe.model.protocol.Advertisements;
import java.util.function.Consumer;

/** A bean that copies this node's services to a catalogue outside Steppe, if the agent is set up with one. */
public interface CatalogMirror {
    boolean isOn();

    /**
     * Takes all that a group or task now offers, and does not block.
     *
     * @param warn tells its tasks' users of a refusal
     * @param arrived called when {@link #holds} may have become true
     */
    void offer(Advertisements.Offer offer, Consumer<String> warn, Runnable arrived);

    /** Whether the other catalogue, if there is one, has taken these services in their present health. */
    boolean holds(Advertisements.Offer offer);

    /** Waits a few seconds at most for what was offered to arrive. */
    void awaitSent() throws InterruptedException;
}
