package dev.steppe.cli.migration.importer;

import static dev.steppe.cli.migration.importer.SourceObject.text;
import static dev.steppe.cli.migration.importer.SourceObject.withoutStamps;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.migration.source.NomadSource;
import dev.steppe.model.Problems;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Copies one region of Nomad, but for its {@link NomadAclImport ACL objects}. */
record NomadImport(NomadSource nomad, ImportRun run) {
    private static final ImportKey CONFIG = ImportKey.of(ImportKind.SCHEDULER_CONFIG, "");

    /** Names the source in Steppe's receipts. */
    String source() {
        ApiClient client = nomad.client();
        return client.address() + (client.region().isEmpty() ? "" : " region " + client.region());
    }

    List<JsonNode> list(String what, ApiPath route) {
        return run.read(what, () -> nomad.list(route)).orElse(List.of());
    }

    /** An older Nomad, or one that is not Enterprise, has no such route, and so nothing to leave out. */
    List<JsonNode> listIfKnown(String what, ApiPath route) {
        return run.read(what, () -> {
                    try {
                        return nomad.list(route);
                    } catch (ApiRequestException error) {
                        if (error.isNotFound() || error.status() == 501) {
                            return List.<JsonNode>of();
                        }
                        throw error;
                    }
                })
                .orElse(List.of());
    }

    /** @param limited whether the token may not see everything */
    void copySettings(boolean limited) {
        List<String> regions = list("the list of regions", ApiPath.of("regions")).stream()
                .map(JsonNode::asString)
                .toList();
        if (regions.size() > 1) {
            run.report.leaveOut(
                    "other regions",
                    "a run copies one of Nomad's regions (%s); run it for each, with -from-region and -region"
                            .formatted(String.join(", ", regions)));
        }
        copyEach("Quotas", listIfKnown("quotas", ApiPath.of("quotas")), quota -> named(ImportKind.QUOTA, quota));
        List<JsonNode> namespaces = list("namespaces", ApiPath.of("namespaces"));
        copyEach(
                "Namespaces",
                namespaces,
                it -> new SourceObject(
                        ImportKey.of(ImportKind.NAMESPACE, text(it, "Name")),
                        () -> new SourceObject.Content(
                                withoutStamps(it), List.of(ImportKey.of(ImportKind.QUOTA, text(it, "Quota"))))));
        if (limited) {
            namespaces.forEach(it -> reportHidden(text(it, "Name")));
        }
        List<JsonNode> pools = listIfKnown("node pools", ApiPath.of("node/pools")).stream()
                .filter(pool -> !Set.of("all", "default").contains(text(pool, "Name")))
                .toList();
        copyEach("Node pools", pools, pool -> named(ImportKind.NODE_POOL, pool));
        run.copy(source(), "Scheduler configuration", List.of(SourceObject.of(CONFIG, this::schedulerConfig)));
        listIfKnown("Sentinel policies", ApiPath.of("sentinel/policies"))
                .forEach(policy -> run.report.leaveOut(
                        "Sentinel policy " + Problems.quote(text(policy, "Name")),
                        "Steppe's submit policies are in CEL; write it again"));
    }

    /** A list of every namespace leaves out in silence those that the token may not list. */
    private void reportHidden(String namespace) {
        ApiPath jobs = ApiPath.of("jobs").with("namespace", namespace).with("per_page", 1);
        run.read("the jobs of namespace " + namespace, () -> nomad.client().get(jobs));
    }

    private JsonNode schedulerConfig() {
        JsonNode config = nomad.client()
                .get(ApiPath.of("operator/scheduler/configuration"))
                .path("SchedulerConfig");
        Stream.of("RejectJobRegistration", "PauseEvalBroker")
                .filter(name -> config.path(name).asBoolean(false))
                .forEach(name ->
                        run.report.leaveOut("the scheduler's " + name, "it is on in Nomad, and would halt Steppe too"));
        return withoutStamps(config);
    }

    void copyVariables() {
        copyEach("Variables", listIfKnown("variables", ApiPath.of("vars").with("namespace", "*")), stub -> {
            ImportKey key = new ImportKey(ImportKind.VARIABLE, text(stub, "Namespace"), text(stub, "Path"));
            ApiPath route = ApiPath.ofTree("var", key.name()).with("namespace", key.namespace());
            return variable(key, () -> nomad.client().get(route).path("Items"));
        });
    }

    static SourceObject variable(ImportKey key, Supplier<JsonNode> items) {
        return new SourceObject(
                key,
                () -> new SourceObject.Content(
                        Json.object().set("Items", items.get()),
                        List.of(ImportKey.of(ImportKind.NAMESPACE, key.namespace()))));
    }

    /** The jobs that someone submitted. Those that they launched are reported. */
    List<JsonNode> listJobs() {
        Map<Boolean, List<JsonNode>> launched = run.read("jobs", nomad::jobs).orElse(List.of()).stream()
                .collect(Collectors.partitioningBy(job ->
                        !text(job, "ParentID").isEmpty() && text(job, "ID").startsWith(text(job, "ParentID") + "/")));
        launched.getOrDefault(true, List.of()).stream()
                .collect(Collectors.groupingBy(
                        job -> new JobKey(text(job, "Namespace"), text(job, "ParentID")),
                        TreeMap::new,
                        Collectors.counting()))
                .forEach((parent, count) -> run.report.leaveOut(
                        "the children of " + ImportKey.of(parent) + " (" + count + ")",
                        "work that was launched on Nomad ends there"));
        return launched.getOrDefault(false, List.of());
    }

    void copyJobs(List<JsonNode> stubs) {
        copyEach("Jobs", stubs, stub -> new SourceObject(keyOfJob(stub), () -> job(stub)));
    }

    static ImportKey keyOfJob(JsonNode stub) {
        return ImportKey.of(new JobKey(text(stub, "Namespace"), text(stub, "ID")));
    }

    private SourceObject.Content job(JsonNode stub) {
        JsonNode job = nomad.client().get(ApiPath.to("job/{}", stub));
        ObjectNode body = Json.object();
        body.set("Job", NomadSource.specOf(job).without("Region")); // it goes to the region that `steppe` points at
        nomad.submission(job)
                .ifPresent(source -> body.set(
                        "Submission", ((ObjectNode) source).retain("Source", "Format", "VariableFlags", "Variables")));
        boolean finished = job.path("Stop").asBoolean(false)
                || (text(job, "Status").equals("dead") && text(job, "Type").endsWith("batch"));
        return new SourceObject.Content(
                body,
                List.of(
                        ImportKey.of(ImportKind.NAMESPACE, text(job, "Namespace")),
                        ImportKey.of(ImportKind.NODE_POOL, text(job, "NodePool")),
                        CONFIG),
                finished);
    }

    /** Nothing is ever deleted on Steppe, but a token that was revoked on Nomad must not live on unnoticed. */
    void reportDeleted() {
        run.importedBefore.stream()
                .filter(id -> !run.wasListed(id))
                .sorted()
                .map(ImportKey::parse)
                .filter(key -> key.kind() != ImportKind.JOB) // Nomad collects those that were cut over
                .forEach(
                        key -> run.report.note(key, "Nomad no longer has it, and an import deletes nothing on Steppe"));
    }

    void copyEach(String title, List<JsonNode> stubs, Function<JsonNode, SourceObject> object) {
        run.copy(source(), title, stubs.stream().map(object).toList());
    }

    private static SourceObject named(ImportKind kind, JsonNode object) {
        return SourceObject.of(ImportKey.of(kind, text(object, "Name")), () -> withoutStamps(object));
    }
}
