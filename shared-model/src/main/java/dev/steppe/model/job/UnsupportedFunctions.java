package dev.steppe.model.job;

import dev.steppe.model.Problems;
import java.util.Optional;

/** The template functions that job files call but no agent offers, each with what to use instead. */
public final class UnsupportedFunctions {
    private UnsupportedFunctions() {}

    public static Optional<String> reason(String function) {
        String advice = switch (function) {
            case "connect", "caLeaf", "caRoots" ->
                "it is for Connect-native tasks; call services through a sidecar_service";
            case "peerings" -> "Steppe has regions, and no peers";
            case "spew_dump", "spew_printf" -> "it writes to the agent's log; use spew_sdump or spew_sprintf";
            case "call" -> "no value in a template is a function";
            case "plugin", "writeToFile" -> "it could reach outside the task; use a prestart task";
            default -> null;
        };
        return Optional.ofNullable(advice)
                .map(text -> "the template function " + Problems.quote(function) + " is not supported: " + text);
    }
}
