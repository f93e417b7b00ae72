package dev.steppe.cli;

import static dev.steppe.cli.terminal.JsonTableRows.text;
import static java.util.Objects.requireNonNull;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** Completes the names of what is in the cluster. An argument's label, such as JOB, says which kind it takes. */
final class NameCompletion extends ApiCommand {
    static final String COMMAND = "__complete";

    /** Follows picocli's script, which knows commands and options. The line is split here, since bash splits at "=". */
    static final String SCRIPT = """

            function _complete_steppe_with_names() {
              local line=${COMP_LINE:0:$COMP_POINT} names name
              names=$(printf %s "$line" | xargs "${COMP_WORDS[0]}" __complete "${COMP_WORDS[COMP_CWORD]}" 2>/dev/null)
              if [[ -z $names ]]; then _complete_steppe "$@"; return; fi
              COMPREPLY=()
              while IFS= read -r name; do COMPREPLY+=("$(printf %q "$name")"); done <<<"$names"
            }
            complete -F _complete_steppe_with_names -o default steppe
            """;

    private static final int MAX_NAMES = 200;
    private static final Set<String> CONNECTION_OPTIONS =
            Set.of("-address", "-token", "-namespace", "-region", "-ca-cert", "-ca-path");
    private static final Map<String, String> LISTS = Map.of(
            "JOB",
            "jobs",
            "NODE",
            "nodes",
            "ALLOCATION",
            "allocations",
            "DEPLOYMENT",
            "deployments",
            "EVALUATION",
            "evaluations",
            "NAMESPACE",
            "namespaces",
            "POOL",
            "node/pools");

    private final String kind;
    private final String prefix;

    private NameCompletion(String kind, String prefix) {
        this.kind = kind;
        this.prefix = prefix;
    }

    /** @param given the word under the cursor, then the line up to the cursor, program and all */
    static int print(Terminal terminal, List<String> given) {
        String prefix = given.isEmpty() ? "" : given.getFirst();
        int end = given.size() - (prefix.isEmpty() ? 0 : 1);
        CommandTree.Leaf leaf = end < 2 || prefix.startsWith("-")
                ? null
                : CommandTree.leaf(CommandTree.canonical(given.subList(2, end))).orElse(null);
        if (leaf == null) {
            return ExitCode.OK;
        }
        List<String> connection = new ArrayList<>();
        String kind = expectedKind(leaf, connection);
        if (!LISTS.containsKey(kind)) {
            return ExitCode.OK;
        }
        try {
            NameCompletion completion = new NameCompletion(kind, prefix);
            CommandTree.configured(new CommandLine(completion)).parseArgs(connection.toArray(String[]::new));
            return completion.execute(terminal);
        } catch (IOException | CommandFailedException | CommandLine.ParameterException _) {
            return ExitCode.FAILED; // a message would land in the middle of the user's line
        }
    }

    /** The label of the next argument. On the way, the options that say how to reach the cluster are collected. */
    private static String expectedKind(CommandTree.Leaf leaf, List<String> connection) {
        CommandSpec spec = leaf.command().getCommandSpec();
        Iterator<String> words = leaf.arguments().iterator();
        int position = 0;
        boolean ofJob = false;
        while (words.hasNext()) {
            String[] parts = words.next().replaceFirst("^--", "-").split("=", 2);
            OptionSpec option = spec.optionsMap().get(parts[0]);
            if (option == null) {
                position++;
            } else if (option.arity().min() == 0) {
                ofJob |= parts[0].equals("-job");
            } else if (parts.length == 1 && !words.hasNext()) {
                return parts[0].substring(1).replace("-id", "").toUpperCase(Locale.ROOT);
            } else {
                String value = parts.length == 2 ? parts[1] : words.next();
                if (CONNECTION_OPTIONS.contains(parts[0])) {
                    connection.add(parts[0] + "=" + value);
                }
            }
        }
        for (PositionalParamSpec parameter : spec.positionalParameters()) {
            if (parameter.index().min() <= position
                    && position <= parameter.index().max()) {
                return ofJob && position == 0 ? "JOB" : parameter.paramLabel();
            }
        }
        return "";
    }

    @Override
    protected int run(CommandContext context) {
        // The API finds nodes by ID alone, and users know them by name.
        boolean nodes = kind.equals("NODE");
        ApiPath list = ApiPath.of(requireNonNull(LISTS.get(kind)));
        context.client()
                .get(nodes ? list : list.with("prefix", prefix).with("per_page", MAX_NAMES))
                .valueStream()
                .map(it -> text(it, !it.has("ID") || (nodes && text(it, "Name").startsWith(prefix)) ? "Name" : "ID"))
                .filter(name -> name.startsWith(prefix))
                .distinct()
                .limit(MAX_NAMES)
                .forEach(context.printer()::line);
        return ExitCode.OK;
    }
}
