package dev.steppe.cli;

import dev.steppe.cli.access.AclCommands;
import dev.steppe.cli.access.IntentionCommands;
import dev.steppe.cli.access.LoginCommand;
import dev.steppe.cli.access.SubmitPolicyCommands;
import dev.steppe.cli.allocation.AllocationCommands;
import dev.steppe.cli.cluster.ClusterCommands;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.deployment.DeploymentCommands;
import dev.steppe.cli.doctor.DoctorCommand;
import dev.steppe.cli.evaluation.EvaluationCommands;
import dev.steppe.cli.job.JobCommands;
import dev.steppe.cli.kv.KeyValueCommands;
import dev.steppe.cli.migration.check.CheckCommand;
import dev.steppe.cli.migration.cutover.CutOverCommand;
import dev.steppe.cli.migration.importer.ImportCommand;
import dev.steppe.cli.namespace.NamespaceCommands;
import dev.steppe.cli.node.NodeCommands;
import dev.steppe.cli.node.RebalanceCommand;
import dev.steppe.cli.operator.ConsoleCommand;
import dev.steppe.cli.operator.OperatorCommands;
import dev.steppe.cli.operator.ServerCommands;
import dev.steppe.cli.operator.SystemCommands;
import dev.steppe.cli.quota.QuotaCommands;
import dev.steppe.cli.quota.UsageCommand;
import dev.steppe.cli.raft.RaftCommands;
import dev.steppe.cli.scaling.RecommendationCommands;
import dev.steppe.cli.scaling.ScalingCommands;
import dev.steppe.cli.service.ServiceCommands;
import dev.steppe.cli.snapshot.SnapshotCommands;
import dev.steppe.cli.tls.TlsCommands;
import dev.steppe.cli.variable.VariableCommands;
import dev.steppe.cli.vault.VaultCommands;
import dev.steppe.cli.volume.PluginCommands;
import dev.steppe.cli.volume.VolumeCommands;
import dev.steppe.cli.whatif.WhatIfCommand;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The commands, and the spellings that Nomad's users know them by. */
final class CommandTree {
    static final String COMPLETION = "completion";

    private static final List<Class<?>> GROUPS = List.of(
            JobCommands.class,
            AllocationCommands.class,
            NodeCommands.class,
            DeploymentCommands.class,
            VolumeCommands.class,
            PluginCommands.class,
            VariableCommands.class,
            VaultCommands.class,
            KeyValueCommands.class,
            AclCommands.class,
            IntentionCommands.class,
            LoginCommand.class,
            CheckCommand.class,
            SubmitPolicyCommands.class,
            RaftCommands.class,
            TlsCommands.class,
            ClusterCommands.class,
            CutOverCommand.class,
            SnapshotCommands.class,
            NamespaceCommands.class,
            QuotaCommands.class,
            UsageCommand.class,
            ServiceCommands.class,
            EvaluationCommands.class,
            ScalingCommands.class,
            RecommendationCommands.class,
            ServerCommands.class,
            SystemCommands.class,
            OperatorCommands.class,
            ImportCommand.class,
            ConsoleCommand.class);

    private CommandTree() {}

    /** Spells out the short forms, such as {@code run} for {@code job run}. */
    static List<String> canonical(List<String> given) {
        List<String> words = new ArrayList<>(given);
        if (!words.isEmpty() && words.getFirst().equals("help")) {
            words.removeFirst();
            words.add("-help");
        }
        switch (words.isEmpty() ? "" : words.getFirst()) {
            case "run", "plan", "validate", "status", "stop", "init", "inspect" -> words.addFirst("job");
            case "logs", "exec", "fs" -> words.addFirst("alloc");
            case "-version", "--version", "-v" -> words.set(0, "version");
            case "sentinel" -> words.set(0, "policy");

            case "operator" -> {
                if (words.size() > 1 && named(GROUPS, words.get(1)).isPresent()) {
                    words.removeFirst();
                }
            }
            default -> {}
        }
        return words;
    }

    /** A command, and the words that follow its name. */
    record Leaf(CommandLine command, List<String> arguments) {}

    /**
     * Builds only the command that the first words name, because reading the annotations of all commands takes a fifth of
     * a second.
     */
    static Optional<Leaf> leaf(List<String> words) {
        List<Class<?>> choices = GROUPS;
        for (int at = 0; at < words.size(); at++) {
            Class<?> type = named(choices, words.get(at)).orElse(null);
            if (type == null) {
                break;
            }
            choices = List.of(type.getAnnotation(Command.class).subcommands());
            if (choices.isEmpty()) {
                String name = "steppe " + String.join(" ", words.subList(0, at + 1));
                return Optional.of(new Leaf(
                        configured(new CommandLine(type)).setCommandName(name), words.subList(at + 1, words.size())));
            }
        }
        return Optional.empty();
    }

    private static Optional<Class<?>> named(List<Class<?>> choices, String word) {
        return choices.stream()
                .filter(type -> isNamed(type.getAnnotation(Command.class), word))
                .findFirst();
    }

    private static boolean isNamed(Command command, String word) {
        return command.name().equals(word) || List.of(command.aliases()).contains(word);
    }

    /** All commands, for help, completion and the correction of a mistyped one. */
    static CommandLine whole() {
        CommandSpec spec = CommandSpec.create().name("steppe");
        spec.usageMessage().description("Talks to a Steppe cluster.");
        CommandLine root = new CommandLine(spec);
        GROUPS.stream()
                .sorted(Comparator.comparing(
                        type -> type.getAnnotation(Command.class).name()))
                .forEach(root::addSubcommand);
        root.addSubcommand(DoctorCommand.class)
                .addSubcommand(WhatIfCommand.class)
                .addSubcommand(RebalanceCommand.class)
                .addSubcommand(VersionCommand.class);
        CommandSpec completion = CommandSpec.create();
        completion.usageMessage().description("Print completion for bash and zsh: source <(steppe completion)");
        return configured(root.addSubcommand(COMPLETION, completion));
    }

    static CommandLine configured(CommandLine root) {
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
        if (command.getCommand() instanceof ApiCommand api
                && !api.printsStream()
                && !spec.optionsMap().containsKey("-t")) {
            spec.addMixin("template", CommandSpec.forAnnotatedObject(api.templateOption()));
        }
        spec.usageMessage().abbreviateSynopsis(true).sortOptions(false);
        new HashSet<>(command.getSubcommands().values()).forEach(CommandTree::addHelp);
    }

    /**
     * As in every Go program, {@code --flag} means {@code -flag}. Where a remote command follows, options end at its
     * first word, which is the second argument.
     */
    static String[] arguments(CommandLine command, List<String> given) {
        List<String> words = new ArrayList<>(given);
        int positionals = 0;
        for (int at = 0; at < words.size() && !words.get(at).equals("--"); at++) {
            String single = words.get(at).startsWith("--") ? words.get(at).substring(1) : words.get(at);
            OptionSpec option = command.getCommandSpec().optionsMap().get(single.split("=", 2)[0]);
            if (option != null) {
                words.set(at, single);
                at += option.arity().min() > 0 && !single.contains("=") ? 1 : 0;
            } else if (!single.startsWith("-")
                    && command.getCommand() instanceof ApiCommand api
                    && api.takesRemoteCommand()
                    && ++positionals == 2) {
                words.add(at, "--");
                break;
            }
        }
        return words.toArray(String[]::new);
    }
}
