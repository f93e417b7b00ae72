package dev.steppe.agent.hooks.template;

import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.Lookup;
import java.time.Duration;

/** Fetches the variables and services that templates read from the scheduler. Throws {@link Refusal} when it cannot. */
@FunctionalInterface
public interface TemplateVariableAndServiceFetcher {
    /** Answers once something has changed after {@code index}, or {@code wait} has passed. With 0, at once. */
    Lookup.Reply query(Lookup lookup, long index, Duration wait);
}
