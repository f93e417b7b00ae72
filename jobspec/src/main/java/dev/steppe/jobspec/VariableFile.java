package dev.steppe.jobspec;

import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;

import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Reads the specification of a stored variable: its path and items. This is not a job's {@code -var-file}. */
public final class VariableFile {
    private static final StanzaSchema VARIABLE = StanzaSchema.stanza()
            .optional(STRING, "path", "namespace")
            .optional(INTEGER, "create_index", "modify_index", "create_time", "modify_time")
            .dictionary(STRING, "items");

    private VariableFile() {}

    /**
     * Takes HCL or the API's JSON, and returns the API's JSON.
     *
     * @throws JobFileException if the text has a mistake or is beyond the limits
     */
    public static ObjectNode parse(String name, String text) {
        return SpecificationFile.parse(
                name,
                text,
                "variable",
                VARIABLE,
                List.of("Path", "Namespace", "Items", "CreateIndex", "ModifyIndex", "CreateTime", "ModifyTime"));
    }
}
