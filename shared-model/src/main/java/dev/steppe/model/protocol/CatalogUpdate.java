package dev.steppe.model.protocol;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * The answer to {@code GET /internal/v1/node/{id}/catalog?incarnation=&index=&wait=}, compressed with gzip: what has
 * changed in the catalogue after {@code index}. Instances come without their checks, and nodes without their meta.
 *
 * <p>A scheduler that has just started does not know what was removed before. So the agent compares the counts with its
 * own, and asks again from index 0 if they differ.
 *
 * @param index the one asked for, if nothing has changed; all else is then empty
 * @param whole whether this is all that there is, and replaces what the agent has
 */
public record CatalogUpdate(
        String incarnation,
        long index,
        boolean whole,
        List<CatalogNode> nodes,
        List<ServiceInstance> instances,
        List<String> removedNodes,
        List<String> removedInstances,
        int nodeCount,
        int instanceCount) {

    public static CatalogUpdate unchanged(String incarnation, long index) {
        return new CatalogUpdate(incarnation, index, false, List.of(), List.of(), List.of(), List.of(), 0, 0);
    }

    public static CatalogUpdate decode(InputStream bytes) throws IOException {
        return Json.MAPPER.readValue(new GZIPInputStream(bytes), CatalogUpdate.class);
    }

    public byte[] encode() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream zipped = new GZIPOutputStream(bytes)) {
            Json.MAPPER.writeValue(zipped, this);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
