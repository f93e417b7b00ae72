package dev.steppe.scheduler.writer;

import dev.steppe.scheduler.journal.Position;
import dev.steppe.scheduler.state.State;

/**
 * A state, and the place in the journal that it stands for.
 *
 * @param incarnation empty until the journal has had a leader
 */
public record Checkpoint(State state, String incarnation, Position position) {
    public static final Checkpoint NOTHING = new Checkpoint(State.EMPTY, "", Position.START);
}
