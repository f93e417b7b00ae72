package dev.steppe.model.protocol.migration;

import java.util.List;

/**
 * {@code PUT /v1/steppe/import}. The objects are taken in order, each by itself.
 *
 * @param source names the cluster that they come from, so that a second one does not replace the first one's
 */
public record ImportRequest(String source, boolean dryRun, boolean force, List<ImportedObject> objects) {
    public static final int MAX_OBJECTS = 5_000;
}
