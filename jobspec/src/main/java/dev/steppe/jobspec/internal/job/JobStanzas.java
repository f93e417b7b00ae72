package dev.steppe.jobspec.internal.job;

import static dev.steppe.jobspec.internal.mapping.AttributeType.BOOL;
import static dev.steppe.jobspec.internal.mapping.AttributeType.DURATION;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.labelled;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.stanza;

import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import dev.steppe.jobspec.internal.source.HclLimits;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The job and group blocks, and those that belong to them. */
final class JobStanzas {
    private static final StanzaSchema UPDATE = stanza().optional(INTEGER, "max_parallel", "canary")
            .optional(STRING, "health_check")
            .optional(DURATION, "stagger", "min_healthy_time", "healthy_deadline", "progress_deadline")
            .optional(BOOL, "auto_revert", "auto_promote")
            .canonicalDefault(0, "Canary")
            .canonicalDefault(false, "AutoRevert", "AutoPromote");

    private static final StanzaSchema MIGRATE = stanza().optional(INTEGER, "max_parallel")
            .optional(BOOL, "surge")
            .optional(STRING, "health_check")
            .optional(DURATION, "min_healthy_time", "healthy_deadline");

    private static final StanzaSchema VOLUME = labelled("Name")
            .zeroIfUnset(STRING, "type", "source", "access_mode", "attachment_mode")
            .zeroIfUnset(BOOL, "read_only", "per_alloc")
            .optional(BOOL, "sticky")
            .block(
                    "mount_options",
                    stanza().zeroIfUnset(STRING, "fs_type=FSType").optional(STRING_LIST, "mount_flags"));

    private static final StanzaSchema EPHEMERAL_DISK = stanza().optional(INTEGER, "size=SizeMB")
            .optional(BOOL, "sticky", "migrate")
            .canonicalDefault(false, "Sticky", "Migrate");

    private static final StanzaSchema SCALING = TaskStanzas.scaling(stanza())
            .required(INTEGER, "max")
            .optional(STRING, "type")
            .defaultValue("horizontal", "Type");

    private static final StanzaSchema DISCONNECT = stanza().optional(DURATION, "lost_after", "stop_on_client_after")
            .optional(BOOL, "replace")
            .optional(STRING, "reconcile");

    private static final StanzaSchema GROUP = sharedByJobAndGroup(labelled("Name"))
            .optional(INTEGER, "count")
            .optional(
                    DURATION,
                    "shutdown_delay",
                    "stop_after_client_disconnect",
                    "max_client_disconnect",
                    "max_run_duration")
            .block("restart=RestartPolicy", TaskStanzas.RESTART)
            .block(
                    "reschedule=ReschedulePolicy",
                    reschedule()
                            .canonicalDefault(0, "Attempts", "Interval", "Delay", "MaxDelay")
                            .canonicalDefault("", "DelayFunction")
                            .canonicalDefault(false, "Unlimited"))
            .block("ephemeral_disk", EPHEMERAL_DISK)
            .block("scaling", SCALING)
            .block("consul", TaskStanzas.CONSUL)
            .block("disconnect", DISCONNECT)
            .optional(STRING_LIST, "after")
            .blockList("network=Networks", PlacementStanzas.NETWORK)
            .blockList("service=Services", ServiceStanzas.SERVICE)
            .blocksByLabel("volume=Volumes", VOLUME)
            .postProcess(JobStanzas::moveVaultToTasks);

    private static final StanzaSchema PERIODIC = stanza().optional(STRING, "cron=Spec", "time_zone")
            .optional(STRING_LIST, "crons=Specs")
            .optional(BOOL, "enabled", "prohibit_overlap")
            .defaultValue("cron", "SpecType")
            .canonicalDefault("", "Spec")
            .canonicalDefault(List.of(), "Specs")
            .canonicalDefault(false, "ProhibitOverlap");

    private static final StanzaSchema PARAMETERIZED = stanza().zeroIfUnset(STRING, "payload")
            .optional(STRING_LIST, "meta_required", "meta_optional")
            .optional(INTEGER, "max_concurrent");

    private static final StanzaSchema STRATEGY = stanza().optional(INTEGER, "max_parallel")
            .optional(STRING, "on_failure")
            .canonicalDefault(0, "MaxParallel")
            .canonicalDefault("", "OnFailure");

    private static final StanzaSchema REGION = labelled("Name")
            .optional(INTEGER, "count")
            .optional(STRING_LIST, "datacenters")
            .zeroIfUnset(STRING, "node_pool")
            .dictionary(STRING, "meta");

    private static final StanzaSchema UI = stanza().zeroIfUnset(STRING, "description")
            .blockList("link=Links", stanza().zeroIfUnset(STRING, "label", "url=URL"));

    static final StanzaSchema JOB = sharedByJobAndGroup(labelled("Label"))
            .optional(
                    STRING, "id=ID", "name", "type", "region", "namespace", "node_pool", "consul_token", "vault_token")
            .optional(INTEGER, "priority")
            .optional(BOOL, "all_at_once")
            .optional(STRING_LIST, "datacenters")
            .block("reschedule", reschedule())
            .block("periodic", PERIODIC)
            .block("ui=UI", UI)
            .blockList("depends_on", labelled("Job").optional(STRING, "status"))
            .block("parameterized=ParameterizedJob", PARAMETERIZED)
            .block("multiregion", stanza().block("strategy", STRATEGY).blockList("region=Regions", REGION))
            .blockList("group=TaskGroups", GROUP)
            .defaultValue(false, "Dispatched")
            .canonicalDefault(false, "AllAtOnce", "Stop", "Stable")
            .canonicalDefault(0, "Version", "CreateIndex", "ModifyIndex", "JobModifyIndex")
            .canonicalDefault("", "NodePool", "ParentID", "Status", "StatusDescription", "NomadTokenID")
            .canonicalDefault("", "ConsulNamespace", "ConsulToken", "VaultNamespace", "VaultToken")
            .postProcess(JobStanzas::finishJob);

    private JobStanzas() {}

    private static StanzaSchema sharedByJobAndGroup(StanzaSchema stanza) {
        return stanza.dictionary(STRING, "meta")
                .blockList("constraint=Constraints", PlacementStanzas.CONSTRAINT)
                .blockList("affinity=Affinities", PlacementStanzas.AFFINITY)
                .blockList("spread=Spreads", PlacementStanzas.SPREAD)
                .blockList("task=Tasks", TaskStanzas.TASK)
                .block("update", UPDATE)
                .block("migrate", MIGRATE)
                .block("vault", TaskStanzas.VAULT);
    }

    private static StanzaSchema reschedule() {
        return stanza().optional(INTEGER, "attempts")
                .optional(DURATION, "interval", "delay", "max_delay")
                .optional(STRING, "delay_function")
                .optional(BOOL, "unlimited");
    }

    /** A task declared directly in the job gets a group of its own, ahead of the other groups. */
    private static void finishJob(ObjectNode job) {
        JsonNode label = job.remove("Label");
        job.putIfAbsent("ID", label);
        job.putIfAbsent("Name", label);
        HclLimits.requireName(job.path("Name").asString().length());
        int position = 0;
        for (JsonNode task : job.path("Tasks")) {
            ObjectNode group = job.withArrayProperty("TaskGroups").insertObject(position++);
            group.set("Name", task.get("Name")).putArray("Tasks").add(task);
        }
        job.remove("Tasks");
        JsonNode vault = job.remove("Vault");
        job.path("TaskGroups").forEach(group -> inheritVault(vault, group));
    }

    private static void moveVaultToTasks(ObjectNode group) {
        inheritVault(group.remove("Vault"), group);
    }

    private static void inheritVault(@Nullable JsonNode vault, JsonNode group) {
        if (vault != null) {
            group.path("Tasks").forEach(task -> ((ObjectNode) task).putIfAbsent("Vault", vault));
        }
    }
}
