package dev.steppe.model.protocol.migration;

import dev.steppe.model.Problems;
import dev.steppe.model.json.JsonInput;
import tools.jackson.databind.JsonNode;

/**
 * One object of another cluster.
 *
 * @param body the object as its own route takes it, with the IDs and secrets that such a route would make up
 * @param finished whether a job's work at the source is over, so that its copy need not wait for a cut-over
 */
public record ImportedObject(ImportKey key, JsonNode body, boolean finished) {
    public String name() {
        return key.name();
    }

    public <T extends Record> T read(Class<T> type, Problems problems) {
        T value = JsonInput.read(body, type, problems);
        problems.refuseIfAny("invalid " + key.kind().label());
        return value;
    }

    @Override
    public String toString() {
        return key.toString(); // never the body
    }
}
