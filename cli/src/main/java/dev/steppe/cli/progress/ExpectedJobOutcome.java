package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.model.Problems;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a command asked of a job. It decides which allocations must be healthy, and which later changes undo the
 * command.
 */
sealed interface ExpectedJobOutcome {
    boolean affects(String group);

    /** Whether this allocation must be healthy. {@code since} is the index of the command's write. */
    boolean requiresHealthy(JsonNode allocation, long since);

    /** How many allocations the group lacks, given those that run or have completed. */
    default long missing(JsonNode group, List<JsonNode> present) {
        return group.path("Count").asInt(0) - (long) present.size();
    }

    /** Whether the change has yet to reach the allocation, however healthy the allocation is. */
    default boolean awaitsChange(JsonNode allocation) {
        return false;
    }

    /** Why the outcome can no longer be reached, given the job as it is now. */
    default Optional<String> undoneBy(JsonNode job, long since, ApiClient client) {
        return Optional.empty();
    }

    /** The job runs as it was submitted, whatever its counts have become. */
    record Release() implements ExpectedJobOutcome {
        private static final Set<String> NOT_OF_THE_SPEC = Set.of(
                "Version",
                "JobModifyIndex",
                "ModifyIndex",
                "SubmitTime",
                "Stable",
                "Status",
                "StatusDescription",
                "Waiting");

        @Override
        public boolean affects(String group) {
            return true;
        }

        @Override
        public boolean requiresHealthy(JsonNode allocation, long since) {
            return true;
        }

        @Override
        public Optional<String> undoneBy(JsonNode job, long since, ApiClient client) {
            if (job.path("JobModifyIndex").asLong(0) <= since) {
                return Optional.empty();
            }
            JsonNode history = new BlockingQueryWatcher(client, ApiPath.to("job/{}/versions", job)).next();
            boolean onlyScaled = history.path("Versions")
                    .valueStream()
                    .filter(it -> it.path("JobModifyIndex").asLong(0) <= since)
                    .findFirst()
                    .filter(it -> specOf(it).equals(specOf(job)))
                    .isPresent();
            return onlyScaled
                    ? Optional.empty()
                    : Optional.of("has changed since: version " + text(job, "Version") + " took over");
        }

        static JsonNode specOf(JsonNode job) {
            ObjectNode spec = ((ObjectNode) job).deepCopy().remove(NOT_OF_THE_SPEC);
            spec.path("TaskGroups").forEach(group -> ((ObjectNode) group).remove("Count"));
            return spec;
        }
    }

    /** A group goes from one count to another. A later scale that goes further the same way does not undo that. */
    record Count(String group, int from, int to) implements ExpectedJobOutcome {
        @Override
        public boolean affects(String name) {
            return name.equals(group);
        }

        @Override
        public boolean requiresHealthy(JsonNode allocation, long since) {
            return to >= from && allocation.path("CreateIndex").asLong(0) > since;
        }

        @Override
        public long missing(JsonNode spec, List<JsonNode> present) {
            return to < from ? 0 : to - (long) present.size();
        }

        @Override
        public Optional<String> undoneBy(JsonNode job, long since, ApiClient client) {
            Optional<Integer> count = job.path("TaskGroups")
                    .valueStream()
                    .filter(it -> affects(text(it, "Name")))
                    .map(it -> it.path("Count").asInt(0))
                    .findFirst();
            if (count.isEmpty()) {
                return Optional.of("no longer has the group " + Problems.quote(group));
            }
            return count.filter(now -> to < from ? now > to : now < to)
                    .map(now ->
                            "has changed since: the count of group %s is now %d".formatted(Problems.quote(group), now));
        }
    }

    /** Each of these stopped allocations of one job has a replacement, if the job still wants one. */
    record Replacement(List<JsonNode> stopped) implements ExpectedJobOutcome {
        @Override
        public boolean affects(String group) {
            return stopped.stream().anyMatch(it -> text(it, "TaskGroup").equals(group));
        }

        @Override
        public boolean requiresHealthy(JsonNode allocation, long since) {
            return stopped.stream().anyMatch(it -> replaces(allocation, it));
        }

        @Override
        public long missing(JsonNode group, List<JsonNode> present) {
            return stopped.stream()
                    .filter(old -> text(old, "TaskGroup").equals(text(group, "Name")))
                    .filter(old -> present.stream()
                            .noneMatch(it -> replaces(it, old) || it.path("ID").equals(old.path("ID"))))
                    .count();
        }

        private static boolean replaces(JsonNode next, JsonNode old) {
            return next.path("Name").equals(old.path("Name"))
                    && next.path("CreateIndex").asLong(0)
                            > old.path("CreateIndex").asLong(0)
                    && (!text(old, "JobType").startsWith("sys")
                            || next.path("NodeID").equals(old.path("NodeID")));
        }
    }

    /** These tasks have restarted. {@code before} is their allocation as it was before the restart. */
    record Restart(JsonNode before, List<String> tasks) implements ExpectedJobOutcome {
        @Override
        public boolean affects(String group) {
            return text(before, "TaskGroup").equals(group);
        }

        @Override
        public boolean requiresHealthy(JsonNode allocation, long since) {
            return allocation.path("ID").equals(before.path("ID"));
        }

        @Override
        public long missing(JsonNode group, List<JsonNode> present) {
            return present.stream().anyMatch(it -> requiresHealthy(it, 0)) ? 0 : 1;
        }

        @Override
        public boolean awaitsChange(JsonNode allocation) {
            return tasks.stream().anyMatch(task -> restarts(allocation, task) <= restarts(before, task));
        }

        private static int restarts(JsonNode allocation, String task) {
            return allocation.path("TaskStates").path(task).path("Restarts").asInt(0);
        }
    }
}
