package dev.steppe.cli;

import dev.steppe.cli.access.AclCommands;
import dev.steppe.cli.access.SubmitPolicyCommands;
import dev.steppe.cli.allocation.AllocationCommands;
import dev.steppe.cli.cluster.ClusterCommands;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.deployment.DeploymentCommands;
import dev.steppe.cli.job.JobCommands;
import dev.steppe.cli.node.NodeCommands;
import dev.steppe.cli.raft.RaftCommands;
import dev.steppe.cli.snapshot.SnapshotCommands;
import dev.steppe.cli.tls.TlsCommands;
import dev.steppe.cli.variable.VariableCommands;
import dev.steppe.cli.whatif.WhatIfCommand;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The commands, and the spellings that Nomad's users know them by. */
final class CommandTree {
    static final String COMPLETION = "completion";

    private static final Map<String, Class<?>> GROUPS = new TreeMap<>(Map.ofEntries(
            Map.entry("job", JobCommands.class),
            Map.entry("alloc", AllocationCommands.class),
            Map.entry("node", NodeCommands.class),
            Map.entry("deployment", DeploymentCommands.class),
            Map.entry("var", VariableCommands.class),
            Map.entry("acl", AclCommands.class),
            Map.entry("policy", SubmitPolicyCommands.class),
            Map.entry("raft", RaftCommands.class),
            Map.entry("tls", TlsCommands.class),
            Map.entry("cluster", ClusterCommands.class),
            Map.entry("snapshot", SnapshotCommands.class)));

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
            case "-version", "--version", "-v" -> words.set(0, "version");
            case "sentinel" -> words.set(0, "policy");
            case "operator" -> words.removeFirst();
            default -> {}
        }
        return words;
    }

    /**
     * Builds only the command that the first two words name, because reading the annotations of all commands takes a
     * fifth of a second.
     */
    static Optional<CommandLine> leaf(List<String> words) {
        Class<?> group = words.size() < 2 ? null : GROUPS.get(words.getFirst());
        if (group == null) {
            return Optional.empty();
        }
        return Stream.of(group.getAnnotation(Command.class).subcommands())
                .filter(type -> isNamed(type.getAnnotation(Command.class), words.get(1)))
                .findFirst()
                .map(type -> configured(new CommandLine(type))
                        .setCommandName("steppe " + words.get(0) + " " + words.get(1)));
    }

    private static boolean isNamed(Command command, String word) {
        return command.name().equals(word) || List.of(command.aliases()).contains(word);
    }

    /** All commands, for help, completion and the correction of a mistyped one. */
    static CommandLine whole() {
        CommandSpec spec = CommandSpec.create().name("steppe");
        spec.usageMessage().description("Talks to a Steppe cluster.");
        CommandLine root = new CommandLine(spec);
        GROUPS.values().forEach(root::addSubcommand);
        root.addSubcommand(WhatIfCommand.class).addSubcommand(VersionCommand.class);
        CommandSpec completion = CommandSpec.create();
        completion.usageMessage().description("Print completion for bash and zsh: source <(steppe completion)");
        return configured(root.addSubcommand(COMPLETION, completion));
    }

    private static CommandLine configured(CommandLine root) {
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
        spec.addOption(OptionSpec.builder("-help", "--help", "-h")
                .usageHelp(true)
                .hidden(true)
                .build());
        spec.usageMessage().abbreviateSynopsis(true).sortOptions(false);
        new HashSet<>(command.getSubcommands().values()).forEach(CommandTree::addHelp);
    }

    /**
     * As in every Go program, {@code --flag} means {@code -flag}. Where a remote command follows, options end at the
     * first other word.
     */
    static String[] arguments(CommandLine command, List<String> given) {
        List<String> words = new ArrayList<>(given);
        for (int at = 0; at < words.size() && !words.get(at).equals("--"); at++) {
            String single = words.get(at).startsWith("--") ? words.get(at).substring(1) : words.get(at);
            OptionSpec option = command.getCommandSpec().optionsMap().get(single.split("=", 2)[0]);
            if (option != null) {
                words.set(at, single);
                at += option.arity().min() > 0 && !single.contains("=") ? 1 : 0;
            } else if (!single.startsWith("-")
                    && command.getCommand() instanceof ApiCommand api
                    && api.takesRemoteCommand()) {
                words.add(at, "--");
                break;
            }
        }
        return words.toArray(String[]::new);
    }
}
