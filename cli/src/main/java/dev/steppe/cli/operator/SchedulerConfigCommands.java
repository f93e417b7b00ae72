package dev.steppe.cli.operator;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextTable;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe operator scheduler} commands. */
@Command(
        name = "scheduler",
        description = "Read and change how work is placed.",
        subcommands = {
            SchedulerConfigCommands.GetSchedulerConfig.class,
            SchedulerConfigCommands.SetSchedulerConfig.class
        })
public final class SchedulerConfigCommands {

    private static final ApiPath ROUTE = ApiPath.of("operator/scheduler/configuration");

    @Command(name = "get-config", description = "Show the scheduler's configuration.")
    static final class GetSchedulerConfig extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            JsonNode reply = context.client().get(ROUTE);
            TextTable fields = new TextTable()
                    .add("Scheduler Algorithm", "SchedulerAlgorithm")
                    .add("Memory Oversubscription", "MemoryOversubscriptionEnabled")
                    .add("Reject Job Registration", "RejectJobRegistration")
                    .add("Pause Eval Broker", "PauseEvalBroker");
            for (String type : List.of("System", "Service", "Batch", "SysBatch")) {
                fields.add("Preemption " + type + " Scheduler", "PreemptionConfig/" + type + "SchedulerEnabled");
            }
            return context.show(
                    reply,
                    () -> context.printer()
                            .fields(fields.add("Modify Index", "ModifyIndex"), reply.path("SchedulerConfig")));
        }
    }

    @Command(name = "set-config", description = "Change the given parts of it. Switches take =true or =false.")
    static final class SetSchedulerConfig extends ApiCommand {
        @Option(names = "-check-index", paramLabel = "<index>", description = "Change it only if it is at this index.")
        private @Nullable Long checkIndex;

        @Option(names = "-scheduler-algorithm", paramLabel = "<name>", description = "binpack or spread.")
        private @Nullable String algorithm;

        @Option(
                names = "-memory-oversubscription",
                arity = "0..1",
                fallbackValue = "true",
                description = "Let tasks use memory up to memory_max.")
        private @Nullable Boolean memoryOversubscription;

        @Option(
                names = "-reject-job-registration",
                arity = "0..1",
                fallbackValue = "true",
                description = "Refuse to register, dispatch and scale jobs.")
        private @Nullable Boolean rejectJobs;

        @Option(
                names = "-pause-eval-broker",
                arity = "0..1",
                fallbackValue = "true",
                description = "Work on no evaluations.")
        private @Nullable Boolean pauseBroker;

        @Option(
                names = "-preempt-batch-scheduler",
                arity = "0..1",
                fallbackValue = "true",
                description = "Let batch jobs evict work of lower priority.")
        private @Nullable Boolean preemptBatch;

        @Option(
                names = "-preempt-service-scheduler",
                arity = "0..1",
                fallbackValue = "true",
                description = "Let service jobs evict work of lower priority.")
        private @Nullable Boolean preemptService;

        @Option(
                names = "-preempt-sysbatch-scheduler",
                arity = "0..1",
                fallbackValue = "true",
                description = "Let sysbatch jobs evict work of lower priority.")
        private @Nullable Boolean preemptSysBatch;

        @Option(
                names = "-preempt-system-scheduler",
                arity = "0..1",
                fallbackValue = "true",
                description = "Let system jobs evict work of lower priority.")
        private @Nullable Boolean preemptSystem;

        @Override
        protected int run(CommandContext context) {
            ObjectNode config = context.client().get(ROUTE).withObjectProperty("SchedulerConfig");
            ObjectNode preemption = config.withObjectProperty("PreemptionConfig");
            if (algorithm != null) {
                config.put("SchedulerAlgorithm", algorithm);
            }
            set(config, "MemoryOversubscriptionEnabled", memoryOversubscription);
            set(config, "RejectJobRegistration", rejectJobs);
            set(config, "PauseEvalBroker", pauseBroker);
            set(preemption, "BatchSchedulerEnabled", preemptBatch);
            set(preemption, "ServiceSchedulerEnabled", preemptService);
            set(preemption, "SysBatchSchedulerEnabled", preemptSysBatch);
            set(preemption, "SystemSchedulerEnabled", preemptSystem);

            // The rest was only read, and must not undo what someone else has set since.
            long index =
                    requireNonNullElse(checkIndex, config.path("ModifyIndex").asLong(0));
            JsonNode reply = context.client().put(ROUTE.with("cas", index), config);
            if (!reply.path("Updated").asBoolean(false)) {
                throw new CommandFailedException(
                        "the configuration is not at index " + index + ", so nothing was changed");
            }
            return context.showDone(reply, "Updated the scheduler's configuration");
        }

        private static void set(ObjectNode object, String key, @Nullable Boolean value) {
            if (value != null) {
                object.put(key, value);
            }
        }
    }
}
