package dev.steppe.cli;

import dev.steppe.cli.allocation.AllocationCommands;
import dev.steppe.cli.deployment.DeploymentCommands;
import dev.steppe.cli.job.JobCommands;
import dev.steppe.cli.node.NodeCommands;
import dev.steppe.cli.snapshot.SnapshotCommands;
import dev.steppe.cli.variable.VariableCommands;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The commands, and the spellings that Nomad's users know them by. */
final class CommandTree {
    static final String COMPLETION = "completion";

    private static final Map<String, Class<?>> GROUPS = new TreeMap<>(Map.of(
            "job", JobCommands.class,
            "alloc", AllocationCommands.class,
            "node", NodeCommands.class,
            "deployment", DeploymentCommands.class,
            "var", VariableCommands.class,
            "snapshot", SnapshotCommands.class));

    private CommandTree() {}

    /** Spells out the short forms, such as {@code run} for {@code job run}. */
    static List<String> canonical(List<String> given) {
        List<String> words = new ArrayList<>(given);
        if (!words.isEmpty() && words.getFirst().equals("help")) {
            words.removeFirst();
            words.add("-help");
        }
        switch (words.isEmpty() ? "" : words.getFirst()) {
            case "run", "plan", "validate", "status", "stop" -> words.addFirst("job");
            case "logs", "exec" -> words.addFirst("alloc");
            case "operator" -> words.removeFirst();
            default -> {}
        }
        return words;
    }

    /** Reading a command's annotations takes time, so only the group that the words name is read, if they name one. */
    static CommandLine forWords(List<String> words) {
        CommandSpec spec = CommandSpec.create().name("steppe");
        spec.usageMessage().description("Talks to a Steppe cluster.");
        CommandLine root = new CommandLine(spec);
        Class<?> group = words.isEmpty() ? null : GROUPS.get(words.getFirst());
        if (group == null) {
            GROUPS.values().forEach(root::addSubcommand);
            CommandSpec completion = CommandSpec.create();
            completion.usageMessage().description("Print completion for bash and zsh: source <(steppe completion)");
            root.addSubcommand(COMPLETION, completion);
        } else {
            root.addSubcommand(group);
        }
        addHelp(root);
        return root.setExpandAtFiles(false)
                .setPosixClusteredShortOptionsAllowed(false)
                .setOverwrittenOptionsAllowed(true)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .setUsageHelpLongOptionsMaxWidth(30);
    }

    private static void addHelp(CommandLine command) {
        CommandSpec spec = command.getCommandSpec();
        spec.addOption(
                OptionSpec.builder("-help", "-h").usageHelp(true).hidden(true).build());
        spec.usageMessage().abbreviateSynopsis(true).sortOptions(false);
        new HashSet<>(command.getSubcommands().values()).forEach(CommandTree::addHelp);
    }

    /** The deepest command that the leading words name. */
    static CommandLine named(CommandLine root, List<String> words) {
        CommandLine command = root;
        for (String word : words) {
            CommandLine deeper = command.getSubcommands().get(word);
            if (deeper == null) {
                break;
            }
            command = deeper;
        }
        return command;
    }

    /** As in every Go program, {@code --flag} means {@code -flag}; but not among the words of a remote command. */
    static String[] withSingleDashes(CommandLine command, List<String> given) {
        String[] words = given.toArray(String[]::new);
        CommandSpec spec = command.getCommandSpec();
        int first = spec.qualifiedName().split(" ", -1).length - 1;
        for (int at = first; at < words.length && !words[at].equals("--"); at++) {
            String single = words[at].startsWith("--") ? words[at].substring(1) : words[at];
            OptionSpec option = spec.optionsMap().get(single.split("=", 2)[0]);
            if (option != null) {
                words[at] = single;
                at += option.arity().min() > 0 && !single.contains("=") ? 1 : 0;
            } else if (spec.parser().stopAtPositional()) {
                break;
            }
        }
        return words;
    }
}
