package dev.steppe.cli.migration.importer;

import dev.steppe.model.protocol.migration.ImportKey;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An object that a source lists. Reading it takes a request, so that is left until its batch is due. */
record SourceObject(ImportKey key, Supplier<Content> content) {
    /** @param needs objects that it names, which must be imported before it if the source has them */
    record Content(JsonNode body, List<ImportKey> needs, boolean finished) {
        Content(JsonNode body, List<ImportKey> needs) {
            this(body, needs, false);
        }
    }

    /** Says, while an object is read, why it cannot be copied. */
    static final class LeftOutException extends RuntimeException {
        private static final long serialVersionUID = 1;

        LeftOutException(String reason) {
            super(reason, null, false, false);
        }
    }

    /** One that needs no other. */
    static SourceObject of(ImportKey key, Supplier<JsonNode> body) {
        return new SourceObject(key, () -> new Content(body.get(), List.of()));
    }

    /** A copy without the fields that each cluster fills in for itself. */
    static ObjectNode withoutStamps(JsonNode object) {
        return ((ObjectNode) object.deepCopy())
                .remove(List.of("Hash", "CreateIndex", "ModifyIndex", "CreateTime", "ModifyTime"));
    }

    static String text(JsonNode object, String field) {
        return object.path(field).asString("");
    }
}
