package dev.steppe.cli.migration.importer;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.migration.source.NomadSource;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Vault;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.TemplateCall;
import dev.steppe.model.protocol.VaultCall;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A task on Nomad that has templates or a {@code vault} block, with what the templates read. */
record SourceTask(
        JobKey job,
        String group,
        String name,
        Optional<Vault> vault,
        List<VaultCall> secrets,
        List<TemplateCall> keys,
        boolean hasTemplateFile) {
    static final Set<String> ONE_KEY = Set.of("key", "keyOrDefault", "keyExists");

    private static final Set<String> KEY_FUNCTIONS = Stream.concat(
                    ONE_KEY.stream(), Stream.of("ls", "safeLs", "tree", "safeTree"))
            .collect(Collectors.toSet());

    /** Jobs are read once more for this, so that they need not all be held in memory. */
    static List<SourceTask> of(List<JsonNode> stubs, NomadImport from) {
        List<SourceTask> tasks = new ArrayList<>();
        var jobs = stubs.stream()
                .gather(Gatherers.mapConcurrent(
                        ImportRun.READERS,
                        stub -> from.run()
                                .read(
                                        NomadImport.keyOfJob(stub),
                                        () -> of(from.nomad().client().get(ApiPath.to("job/{}", stub))))))
                .iterator();
        for (int done = 1; jobs.hasNext(); done++) {
            jobs.next().ifPresent(tasks::addAll);
            from.run().progress("Jobs' templates", done, stubs.size());
        }
        return tasks;
    }

    private static List<SourceTask> of(JsonNode json) {
        Job job;
        try {
            job = JobReader.readForAnyDriver(NomadSource.specOf(json), new Problems());
        } catch (Refusal _) {
            return List.of(); // the job itself is reported
        }
        return job.taskGroups().stream()
                .flatMap(group -> group.tasks().stream()
                        .filter(task ->
                                !task.templates().isEmpty() || task.vaultBlock().isPresent())
                        .map(task -> of(job, group, task)))
                .toList();
    }

    private static SourceTask of(Job job, TaskGroup group, Task task) {
        Map<String, String> env = TemplateCall.knownEnv(job, group, task);
        return new SourceTask(
                job.key(),
                group.name(),
                task.name(),
                task.vaultBlock(),
                task.templates().stream()
                        .flatMap(it -> VaultCall.in(it, env).stream())
                        .distinct()
                        .toList(),
                task.templates().stream()
                        .flatMap(it -> TemplateCall.in(it, KEY_FUNCTIONS, env).stream())
                        .toList(),
                task.templates().stream().anyMatch(it -> !it.sourcePath().isEmpty()));
    }

    /** A policy that is bound to this task alone. Its name ends in a hash, since job IDs are freer and longer than it. */
    SourceObject grant(String prefix, String description, String rules) {
        String readable = (prefix + "-" + job.id() + "-" + name).replaceAll("[^a-zA-Z0-9]+", "-");
        String hash = UUID.nameUUIDFromBytes(Json.bytes(List.of(job.namespace(), job.id(), group, name)))
                .toString()
                .replace("-", "");
        ObjectNode policy = Json.object().put("Description", description).put("Rules", rules);
        policy.putObject("JobACL")
                .put("Namespace", job.namespace())
                .put("JobID", job.id())
                .put("Group", group)
                .put("Task", name);
        String policyName = readable.substring(0, Math.min(readable.length(), 100)) + "-" + hash.substring(0, 12);
        return SourceObject.of(ImportKey.of(ImportKind.ACL_POLICY, policyName), () -> policy);
    }

    /** As a string of HCL. */
    static String quoted(String label) {
        return Json.MAPPER.writeValueAsString(label);
    }

    @Override
    public String toString() {
        return "task " + Problems.quote(name) + " of " + ImportKey.of(job);
    }
}
