package dev.steppe.cli.kv;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.KeyValuePair;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

@Command(name = "import", description = "Set the keys that `steppe kv export` or `consul kv export` printed.")
final class KeyImportCommand extends ApiCommand {
    @Parameters(paramLabel = "DATA", description = "The JSON, @FILE, or - for standard input.")
    private String data = "";

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record ExportedKey(String key, BigInteger flags, byte[] value) {}

    @Override
    protected int run(CommandContext context) throws IOException {
        JsonNode exported = read(context.terminal());
        if (!exported.isArray()) {
            throw new CommandFailedException(
                    "the data must be a list such as [{\"key\": \"a\", \"flags\": 0, \"value\": \"YQ==\"}]");
        }
        // All are checked first, so that a mistake in the file imports nothing.
        List<ExportedKey> keys =
                exported.valueStream().map(KeyImportCommand::parse).toList();
        KeyValueClient store = new KeyValueClient(context.client());
        for (ExportedKey each : keys) {
            store.put(KeyValueClient.route(each.key()).with("flags", each.flags()), each.value());
            context.printer().line("Imported " + each.key());
        }
        return context.show(Json.object().put("Imported", keys.size()), () -> {});
    }

    /** Read as a stream, since an export can be larger than any request. */
    private JsonNode read(Terminal terminal) throws IOException {
        try (InputStream in = data.equals("-")
                ? terminal.in()
                : data.stripLeading().startsWith("[")
                        ? new ByteArrayInputStream(data.getBytes(StandardCharsets.UTF_8))
                        : Files.newInputStream(Path.of(data.replaceFirst("^@", "")))) {
            return Json.MAPPER.readTree(in);
        } catch (JacksonException e) {
            throw new CommandFailedException(Json.refusal(e).getMessage());
        }
    }

    private static ExportedKey parse(JsonNode entry) {
        String key = entry.path("key").stringValue("");
        JsonNode flags = entry.path("flags");
        JsonNode text = entry.path("value");
        boolean flagsFit = flags.isMissingNode()
                || (flags.isIntegralNumber()
                        && flags.bigIntegerValue().signum() >= 0
                        && flags.bigIntegerValue().bitLength() <= Long.SIZE);
        if (!KeyValuePair.isValidKey(key) || !flagsFit || !(text.isString() || text.isNull())) {
            throw new CommandFailedException("nothing was imported: the entry of " + Problems.quote(key)
                    + " needs a valid key, a value in base64, and flags that fit 64 bits");
        }
        byte[] value =
                KeyValueClient.decode(text.isNull() ? "" : text.stringValue(), "the value of " + Problems.quote(key));
        if (value.length > KeyValuePair.MAX_VALUE_BYTES) {
            throw new CommandFailedException("nothing was imported: the value of %s is larger than %d KiB"
                    .formatted(Problems.quote(key), KeyValuePair.MAX_VALUE_BYTES / 1024));
        }
        return new ExportedKey(key, flags.isMissingNode() ? BigInteger.ZERO : flags.bigIntegerValue(), value);
    }
}
