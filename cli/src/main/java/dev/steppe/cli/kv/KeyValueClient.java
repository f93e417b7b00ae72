package dev.steppe.cli.kv;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads and writes keys through a gateway. */
record KeyValueClient(ApiClient api) {
    /** The slashes of a key are part of the route; all else in it is escaped. */
    static ApiPath route(String key) {
        return ApiPath.ofTree("steppe/kv", key.replaceFirst("^/+", ""));
    }

    /** Nothing found is an empty list. */
    JsonNode list(ApiPath route) {
        return api.find(route).orElseGet(Json.MAPPER::createArrayNode);
    }

    /** Returns whether the write's condition held. */
    boolean put(ApiPath route, byte[] value) throws IOException {
        try (ApiClient.StreamingReply reply = api.open("PUT", route, new ByteArrayInputStream(value), value.length)) {
            return Json.MAPPER.readTree(reply.body()).asBoolean();
        }
    }

    static byte[] decode(String base64, String what) {
        try {
            return Base64.getDecoder().decode(base64.replaceAll("\\s", ""));
        } catch (IllegalArgumentException _) {
            throw new CommandFailedException(what + " is not in base64");
        }
    }

    /** The value of {@code ?cas=}, or null for none. */
    static @Nullable Long casIndex(boolean cas, @Nullable Long modifyIndex) {
        if (cas && modifyIndex == null) {
            throw new CommandFailedException("-cas needs -modify-index, which is 0 for a key that must not exist yet");
        }
        return modifyIndex;
    }
}
