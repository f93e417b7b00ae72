package dev.steppe.agent.spi.hook;

import dev.steppe.model.protocol.Advertisements;
import java.util.function.Consumer;

/** A bean that copies this node's services to a catalogue outside Steppe, if the agent is set up with one. */
public interface CatalogMirror {
    boolean isOn();

    /** Takes all that a group or task now offers, and does not block. {@code warn} tells its tasks' users of a refusal. */
    void offer(Advertisements.Offer offer, Consumer<String> warn);

    /** Waits a few seconds at most for what was offered to arrive. */
    void awaitSent() throws InterruptedException;
}
