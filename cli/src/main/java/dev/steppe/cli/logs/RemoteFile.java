package dev.steppe.cli.logs;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.function.Predicate;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;

/** A file on a node, or a task's log, which is read in frames. {@code name} is what errors call it. */
public record RemoteFile(ApiClient client, ApiPath route, String name) {
    public static final long FROM_START = -1;
    private static final int TYPICAL_LINE_BYTES = 256;
    private static final int MAX_TAIL_BYTES = 64 * 1024 * 1024;

    /**
     * Passes chunks to {@code sink} until the file ends or the sink returns false. While following, the server sends an
     * empty chunk for each second without output.
     */
    public void read(long lastBytes, boolean follow, Predicate<byte[]> sink) {
        ApiPath request = route.with("follow", follow)
                .with("origin", lastBytes == FROM_START ? "start" : "end")
                .with("offset", Math.max(0, lastBytes));
        try (ApiClient.StreamingReply reply = client.open(request);
                MappingIterator<JsonNode> frames =
                        Json.MAPPER.readerFor(JsonNode.class).readValues(reply.body())) {
            boolean wanted = true;
            while (wanted && frames.hasNextValue()) {
                wanted = sink.test(Base64.getDecoder().decode(JsonTableRows.text(frames.nextValue(), "Data")));
            }
        } catch (IOException | JacksonException _) {
            throw new CommandFailedException(name + " broke off");
        }
    }

    /** Reads a growing window at the end of the file, until the window holds {@code count} lines or the whole file. */
    public byte[] lastLines(int count) {
        for (long window = Math.min(MAX_TAIL_BYTES, (count + 1L) * TYPICAL_LINE_BYTES); ; window *= 8) {
            ByteArrayOutputStream end = new ByteArrayOutputStream();
            read(Math.min(MAX_TAIL_BYTES, window), false, chunk -> {
                end.writeBytes(chunk);
                return true;
            });
            byte[] bytes = end.toByteArray();
            int start = startOfLastLines(bytes, count);
            if (start > 0 || bytes.length < window || window >= MAX_TAIL_BYTES) {
                return Arrays.copyOfRange(bytes, start, bytes.length);
            }
        }
    }

    private static int startOfLastLines(byte[] bytes, int count) {
        int start = bytes.length;
        for (int lines = 0; lines < count && start > 0; lines++) {
            do {
                start--;
            } while (start > 0 && bytes[start - 1] != '\n');
        }
        return start;
    }
}
