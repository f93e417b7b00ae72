package dev.steppe.scheduler.discovery.variable;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.VaultPath;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks a variable's path and items. */
final class VariableValidator {
    private static final int MAX_BYTES = 64 * 1024;
    private static final Pattern PATH = Pattern.compile("[\\w.~/-]{1,128}");
    private static final Pattern VAULT_PATH = Pattern.compile("[^\\p{C}?;\\\\]{1,256}");
    /** HTTP clients and proxies would rewrite these. */
    private static final Pattern NOT_A_NAME = Pattern.compile("^/|//|(^|/)\\.\\.?(/|$)");

    private VariableValidator() {}

    static void checkPath(String path) {
        boolean standsInForVault = path.startsWith(VaultPath.VARIABLE_PREFIX);
        if (!(standsInForVault ? VAULT_PATH : PATH).matcher(path).matches()
                || NOT_A_NAME.matcher(path).find()) {
            throw Refusal.invalid("invalid path " + Problems.quote(path) + ": use at most "
                    + (standsInForVault
                            ? "256 printable characters other than \"?\", \";\" and \"\\\""
                            : "128 letters, digits, \"-\", \"_\", \".\" and \"~\"")
                    + ", with \"/\" between the parts, and no part that is empty, \".\" or \"..\"");
        }
        if (path.matches("nomad(/.*)?") && !path.matches("nomad/(jobs(/.*)?|job-templates/.+)")) {
            throw Refusal.invalid(
                    "the path " + Problems.quote(path)
                            + " is reserved: under \"nomad\", only \"nomad/jobs\" and what is below it or \"nomad/job-templates\" are valid");
        }
    }

    static void checkItems(Map<String, String> items) {
        if (items.isEmpty()) {
            throw Refusal.invalid("variable missing required Items object: give at least one key and value");
        }
        long bytes = Stream.concat(items.keySet().stream(), items.values().stream())
                .mapToLong(text -> text.getBytes(StandardCharsets.UTF_8).length)
                .sum();
        if (bytes > MAX_BYTES) {
            throw Refusal.invalid(
                    "variables are limited to 64KiB in total size, but this one has " + bytes + " bytes; split it");
        }
    }
}
