package dev.steppe.jobspec.internal.job;

import static dev.steppe.jobspec.internal.mapping.AttributeType.BOOL;
import static dev.steppe.jobspec.internal.mapping.AttributeType.DURATION;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.labelled;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.stanza;

import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import dev.steppe.jobspec.internal.source.HclError;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The task block and those that belong to it. */
final class TaskStanzas {
    static final StanzaSchema RESTART = stanza().optional(INTEGER, "attempts")
            .optional(DURATION, "interval", "delay")
            .optional(STRING, "mode")
            .optional(BOOL, "render_templates")
            .canonicalDefault(false, "RenderTemplates");

    static final StanzaSchema VAULT = stanza().optional(STRING_LIST, "policies")
            .optional(STRING, "role", "cluster", "namespace", "change_mode", "change_signal")
            .optional(BOOL, "env", "allow_token_expiration")
            .zeroIfUnset(BOOL, "disable_file")
            .defaultValue(true, "Env")
            .defaultValue("restart", "ChangeMode")
            .canonicalDefault("", "Namespace")
            .canonicalDefault("SIGHUP", "ChangeSignal")
            .keepingUnknownNames();

    static final StanzaSchema CONSUL = stanza().zeroIfUnset(STRING, "namespace")
            .optional(STRING, "cluster", "partition")
            .keepingUnknownNames();

    private static final StanzaSchema ARTIFACT = stanza().optional(
                    STRING, "source=GetterSource", "mode=GetterMode", "destination=RelativeDest")
            .dictionary(STRING, "options=GetterOptions", "headers=GetterHeaders");

    private static final StanzaSchema CHANGE_SCRIPT = stanza().optional(STRING, "command")
            .zeroIfUnset(STRING_LIST, "args")
            .optional(DURATION, "timeout")
            .zeroIfUnset(BOOL, "fail_on_error")
            .defaultValue(Duration.ofSeconds(5), "Timeout")
            .canonicalDefault("", "Command");

    private static final StanzaSchema TEMPLATE = stanza().optional(
                    STRING, "source=SourcePath", "destination=DestPath", "data=EmbeddedTmpl", "perms")
            .optional(STRING, "change_mode", "change_signal", "left_delimiter=LeftDelim", "right_delimiter=RightDelim")
            .optional(DURATION, "splay", "vault_grace")
            .optional(INTEGER, "uid", "gid")
            .optional(BOOL, "env=Envvars")
            .zeroIfUnset(BOOL, "error_on_missing_key=ErrMissingKey")
            .block("change_script", CHANGE_SCRIPT)
            .block("wait", stanza().optional(DURATION, "min", "max"))
            .defaultValue("restart", "ChangeMode")
            .defaultValue("0644", "Perms")
            .defaultValue(Duration.ofSeconds(5), "Splay")
            .canonicalDefault("", "SourcePath", "DestPath", "EmbeddedTmpl", "ChangeSignal")
            .canonicalDefault(false, "Envvars")
            .canonicalDefault(0, "VaultGrace");

    private static final StanzaSchema VOLUME_MOUNT = stanza().optional(
                    STRING, "volume", "destination", "propagation_mode", "selinux_label=SELinuxLabel")
            .optional(BOOL, "read_only")
            .canonicalDefault(false, "ReadOnly");

    private static final StanzaSchema CSI_PLUGIN = stanza().zeroIfUnset(
                    STRING, "id=ID", "type", "mount_dir", "stage_publish_base_dir")
            .zeroIfUnset(DURATION, "health_timeout")
            .canonicalDefault("/csi", "MountDir")
            .canonicalDefault("/local/csi", "StagePublishBaseDir")
            .canonicalDefault(Duration.ofSeconds(30), "HealthTimeout");

    static final StanzaSchema TASK = TaskAndSidecarCommonStanzas.withProcessFields(labelled("Name"))
            .zeroIfUnset(BOOL, "leader")
            .zeroIfUnset(STRING, "kind")
            .zeroIfUnset(DURATION, "shutdown_delay")
            .block("lifecycle", stanza().zeroIfUnset(STRING, "hook").zeroIfUnset(BOOL, "sidecar"))
            .block("restart=RestartPolicy", RESTART)
            .block("vault", VAULT)
            .block("dispatch_payload", stanza().zeroIfUnset(STRING, "file"))
            .block("consul", CONSUL)
            .blockList("identity=Identities", ServiceStanzas.IDENTITY)
            .blockList(
                    "action=Actions",
                    labelled("Name").zeroIfUnset(STRING, "command").optional(STRING_LIST, "args"))
            .block("csi_plugin=CSIPluginConfig", CSI_PLUGIN)
            .blockList("constraint=Constraints", PlacementStanzas.CONSTRAINT)
            .blockList("affinity=Affinities", PlacementStanzas.AFFINITY)
            .blockList("service=Services", ServiceStanzas.SERVICE)
            .blockList("artifact=Artifacts", ARTIFACT)
            .blockList("template=Templates", TEMPLATE)
            .blockList("volume_mount=VolumeMounts", VOLUME_MOUNT)
            .blockList("scaling=ScalingPolicies", scaling(labelled("Type")).postProcess(TaskStanzas::nameScalingType))
            .postProcess(TaskStanzas::separateDefaultIdentity);

    private TaskStanzas() {}

    /** What the scaling blocks of groups and of tasks have in common. */
    static StanzaSchema scaling(StanzaSchema stanza) {
        return stanza.optional(INTEGER, "min", "max")
                .optional(BOOL, "enabled")
                .freeForm("policy")
                .defaultValue("", "ID", "Namespace")
                .defaultValue(0, "CreateIndex", "ModifyIndex");
    }

    private static void separateDefaultIdentity(ObjectNode task) {
        JsonNode identities = task.path("Identities");
        task.remove("Identities");
        for (JsonNode identity : identities) {
            if (!Set.of("", "default").contains(identity.path("Name").stringValue(""))) {
                task.withArrayProperty("Identities").add(identity);
            } else if (task.putIfAbsent("Identity", identity) != null) {
                throw HclError.of("there is already an identity block without a name here; give this one a name");
            }
        }
    }

    private static void nameScalingType(ObjectNode policy) {
        String resource = policy.path("Type").asString().toLowerCase(Locale.ROOT);
        if (!resource.equals("cpu") && !resource.equals("mem")) {
            throw HclError.of("the label of a task's scaling block is \"cpu\" or \"mem\"");
        }
        policy.put("Type", "vertical_" + resource);
    }
}
